package dev.millrace.loaders;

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
 * @param plans how many row structures collation has built a plan for; at 64, further ones take
 *     a slower path, so give rows the same keys
 * @param remedies for the stages that more threads would not help, what would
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
        int plans,
        Map<String, String> remedies) {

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
        if (remedies.containsKey(stage)) {
            return Optional.of(remedies.get(stage));
        }
        Duration all = busy.values().stream().reduce(Duration.ZERO, Duration::plus);
        return Optional.of(
                onCpu.multipliedBy(2).compareTo(all) < 0
                        ? stage + " mostly waits, as for I/O; raise parallelism(...) above the number of cores"
                        : stage
                                + " keeps the cores busy; make it cheaper, cache() its results, or move it to remote workers");
    }
}
