package dev.millrace.loaders;

import akka.actor.ActorSystem;
import org.jspecify.annotations.Nullable;

/** Everything that a builder collected, with defaults filled in. */
record Settings(
        Input input,
        Transforms transforms,
        int parallelism,
        int prefetch,
        long prefetchBytes,
        @Nullable ActorSystem system) {
    Settings with(Input other) {
        return new Settings(other, transforms, parallelism, prefetch, prefetchBytes, system);
    }
}
