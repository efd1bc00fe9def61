package dev.millrace.sampling.internal;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.IndexSet;
import java.util.Arrays;
import java.util.Iterator;

/** The batches of a user's batch sampler, each without the indices that are not in a set. Those that are left empty are passed over. */
public record KeptBatches(BatchSampler whole, IndexSet rows) implements BatchSampler {
    /** A built-in batch sampler is given fewer indices instead, so that its batches stay full. */
    public static BatchSampler of(BatchSampler whole, IndexSet rows) {
        if (whole instanceof FixedBatches fixed) {
            return new FixedBatches(new KeptIndices(fixed.sampler(), rows), fixed.batchSize(), fixed.lastBatch());
        }
        return whole instanceof BucketedBatches buckets
                ? new BucketedBatches(new KeptIndices(buckets.sampler(), rows), buckets.lengths(), buckets.budget())
                : new KeptBatches(whole, rows);
    }

    @Override
    public Iterator<long[]> batches(long epoch) {
        Iterator<long[]> all = whole.batches(epoch);
        return Indices.batches(() -> {
            while (all.hasNext()) {
                long[] kept = Arrays.stream(all.next()).filter(rows::contains).toArray();
                if (kept.length > 0) {
                    return kept;
                }
            }
            return null;
        });
    }

    @Override
    public String identity() {
        return "those within " + Identities.of(rows) + " of ";
    }
}
