package dev.millrace.loaders.internal.plan;

import akka.actor.ActorSystem;
import java.time.Duration;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * The settings that change only speed and memory.
 *
 * @param prefetchBytes if there is none, the prefetch has its part of {@code memory}
 * @param prefetchesEpochs whether the user has said that the next epoch may start early
 */
public record Tuning(
        int parallelism,
        int prefetch,
        OptionalLong prefetchBytes,
        long memory,
        boolean prefetchesEpochs,
        Duration stallWarning,
        @Nullable ActorSystem system) {}
