package dev.millrace.loaders;

import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import org.jspecify.annotations.Nullable;

/**
 * Where a loader is to run, and for what.
 *
 * @param filler whether ranks that have fewer batches of a dataset than others make up the difference with
 *     {@linkplain Batch#isFiller() filler}
 * @param batchSamplerBan if not null, the reason why a loader may not bring its own batch sampler
 */
public record Placement(
        Topology topology,
        Stage stage,
        boolean filler,
        @Nullable String batchSamplerBan) {

    public static Placement of(Topology topology, Stage stage) {
        return new Placement(topology, stage, false, null);
    }

    /** Gives all ranks the same number of steps in evaluation and prediction too, as collective operations need. */
    public Placement withFiller() {
        return new Placement(topology, stage, true, batchSamplerBan);
    }

    /** Refuses a loader that was given a batch sampler, with this reason in the error. */
    public Placement forbiddingBatchSamplers(String reason) {
        return new Placement(topology, stage, filler, reason);
    }
}
