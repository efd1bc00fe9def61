package dev.millrace.sampling.internal;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;

/**
 * A built-in batch sampler. It deals its epoch out to ranks in turn, in units that are rows or whole batches. What ranks
 * have consumed is therefore known from their step counts, and an epoch can go on at another world size.
 */
public sealed interface Divisible extends BatchSampler permits FixedBatches, BucketedBatches {
    /** Returns a rank's share of an epoch, or of what is left of one. */
    BatchSampler share(Topology topology, Stage stage, Remainder left);

    /** Returns how many of the units that are dealt out make one batch. */
    int unitsInBatch();
}
