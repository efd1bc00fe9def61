package dev.millrace.loaders;

import akka.actor.ActorSystem;
import dev.millrace.streams.BadRecords;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Everything that a builder collected, with defaults filled in. */
record Settings(
        Input input,
        Transforms transforms,
        int parallelism,
        int prefetch,
        long prefetchBytes,
        boolean looksAhead,
        BadRecords badRecords,
        Duration stallWarning,
        @Nullable ActorSystem system,
        @Nullable RemoteWorkers remote) {
    Settings with(Input other) {
        return new Settings(
                other,
                transforms,
                parallelism,
                prefetch,
                prefetchBytes,
                looksAhead,
                badRecords,
                stallWarning,
                system,
                remote);
    }

    Settings with(Transforms other) {
        return new Settings(
                input,
                other,
                parallelism,
                prefetch,
                prefetchBytes,
                looksAhead,
                badRecords,
                stallWarning,
                system,
                remote);
    }

    /** Returns these settings for a look at rows whose bad records are handled, and counted, when they are read again. */
    Settings forLooking() {
        return with(badRecords.equals(BadRecords.FAIL) ? BadRecords.FAIL : BadRecords.IGNORE);
    }

    private Settings with(BadRecords other) {
        return new Settings(
                input,
                transforms,
                parallelism,
                prefetch,
                prefetchBytes,
                looksAhead,
                other,
                stallWarning,
                system,
                remote);
    }

    /** Whether starting an epoch early gives the same batches, and does nothing that would matter if it were never asked for. */
    boolean canLookAhead() {
        return looksAhead
                && (!(input instanceof Input.Streamed stream) || stream.isRepeatable())
                && badRecords.equals(BadRecords.FAIL)
                && transforms.rowSteps().stream().noneMatch(Transforms.RowStep::serial)
                && transforms.batchMaps().stream().noneMatch(Transforms.BatchStep::serial);
    }

    Settings with(RemoteWorkers other) {
        return new Settings(
                input,
                transforms,
                parallelism,
                prefetch,
                prefetchBytes,
                looksAhead,
                badRecords,
                stallWarning,
                system,
                other);
    }
}
