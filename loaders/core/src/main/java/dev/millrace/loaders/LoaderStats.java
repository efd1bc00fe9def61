package dev.millrace.loaders;

import dev.millrace.rows.internal.collate.Collator;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * What a run has done so far.
 *
 * @param batches the batches delivered
 * @param rows their rows
 * @param elapsed the time from the first loop to now, or to closing
 * @param waited the part of that in which the trainer wanted a batch and none was ready; if high, see {@link #slowestStage()}
 * @param badRecords those that were skipped or handled
 * @param tombstones Kafka records with no value, which give no row
 * @param lag Kafka offsets that exist and are not yet trained; if it grows, the trainer is slower than the topic
 * @param busy each stage's working time, added up over threads
 * @param onCpu the processor time of those threads; if it is far less, they wait for something
 * @param plans how many row structures collation has built a plan for; at {@link Collator#MAX_PLANS}, further ones take
 *     a slower path, so give rows the same keys
 */
public record LoaderStats(
        long batches,
        long rows,
        Duration elapsed,
        Duration waited,
        long badRecords,
        long tombstones,
        OptionalLong lag,
        Map<String, Duration> busy,
        Duration onCpu,
        int plans) {

    public double rowsPerSecond() {
        return elapsed.isZero() ? 0 : rows * 1e9 / elapsed.toNanos();
    }

    /**
     * Returns the stage that has worked longest, which more parallelism or a faster function would help. It is
     * {@code "source"} if no stage has worked for even half the time that the trainer waited.
     */
    public String slowestStage() {
        return busy.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .filter(stage -> stage.getValue().multipliedBy(2).compareTo(waited) >= 0)
                .map(Map.Entry::getKey)
                .orElse("source");
    }

    /** Says what to change if the trainer has waited for more than a twentieth of the time. */
    public Optional<String> advice() {
        if (waited.multipliedBy(20).compareTo(elapsed) <= 0) {
            return Optional.empty();
        }
        String stage = slowestStage();
        if (stage.equals("source") || stage.equals("read")) {
            return Optional.of("The source is the limit; give it more partitions and ranks, or cache() it");
        }
        if (stage.equals(Pipeline.REMOTE)) {
            return Optional.of("The workers are the limit; add more, or allow more tasks in flight");
        }
        if (stage.endsWith("Serially")) {
            return Optional.of(stage + " has one thread; move work from it to a map");
        }
        Duration all = busy.values().stream().reduce(Duration.ZERO, Duration::plus);
        return Optional.of(
                onCpu.multipliedBy(2).compareTo(all) < 0
                        ? stage + " mostly waits, as for I/O; raise parallelism(...) above the number of cores"
                        : stage
                                + " keeps the cores busy; make it cheaper, cache() its results, or move it to remote workers");
    }
}
