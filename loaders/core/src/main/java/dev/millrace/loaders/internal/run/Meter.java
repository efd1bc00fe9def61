package dev.millrace.loaders.internal.run;

import dev.millrace.loaders.LoaderStats;
import dev.millrace.streams.internal.sources.SourceStatus;
import dev.millrace.streams.internal.workers.StageTimes;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.OptionalLong;

/** Counts what a run delivers, and how long its consumer waits for it. */
final class Meter {
    private long batches;
    private long rows;
    private long badRecords;
    private long waitedNanos;
    private OptionalLong started = OptionalLong.empty();
    private OptionalLong waitingSince = OptionalLong.empty();
    private OptionalLong stopped = OptionalLong.empty();

    synchronized void start() {
        started = OptionalLong.of(started.orElseGet(System::nanoTime));
    }

    synchronized void stop() {
        stopWaiting();
        stopped = OptionalLong.of(stopped.orElseGet(System::nanoTime));
    }

    synchronized void startWaiting() {
        waitingSince = OptionalLong.of(waitingSince.orElseGet(System::nanoTime));
    }

    synchronized void stopWaiting() {
        waitingSince.ifPresent(since -> waitedNanos += System.nanoTime() - since);
        waitingSince = OptionalLong.empty();
    }

    /** Returns how long the consumer has now been waiting. */
    synchronized Duration waiting() {
        long now = System.nanoTime();
        return Duration.ofNanos(now - waitingSince.orElse(now));
    }

    synchronized void delivered(DeliveredBatch batch) {
        batches += batch.size() == 0 ? 0 : 1;
        rows += batch.size();
        badRecords += batch.chunk.badRecords().size();
    }

    synchronized void rejected() {
        rows--;
        badRecords++;
    }

    synchronized LoaderStats stats(SourceStatus source, StageTimes times, int plans, Map<String, String> remedies) {
        long now = stopped.orElseGet(System::nanoTime);
        return new LoaderStats(
                batches,
                rows,
                Duration.ofNanos(now - started.orElse(now)),
                Duration.ofNanos(waitedNanos + now - waitingSince.orElse(now)),
                badRecords,
                source.tombstones(),
                source.lag(),
                Collections.unmodifiableMap(times.busy()),
                times.onCpu(),
                plans,
                remedies);
    }
}
