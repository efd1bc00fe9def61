package dev.millrace.gpu;

import dev.millrace.features.Drift;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * How a trainer is doing, for whoever watches it from another thread.
 *
 * @param metrics over the last steps, as in {@link TrainingProgress#recent}
 * @param lag the records that the source has and training has not yet had, if it can tell
 * @param checkpointed when the latest checkpoint was taken
 * @param drift how each column, and the loss, compare with what they were
 */
public record TrainerStatus(
        long steps,
        long rows,
        Map<String, Double> metrics,
        OptionalLong lag,
        Optional<Instant> checkpointed,
        Snapshots snapshots,
        List<Drift> drift) {
    /**
     * What has become of the snapshots since the trainer was opened.
     *
     * @param objection why the gate refused the latest, if it did
     */
    public record Snapshots(long published, long refused, Optional<String> objection) {}
}
