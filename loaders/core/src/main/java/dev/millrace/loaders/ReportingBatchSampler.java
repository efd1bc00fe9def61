package dev.millrace.loaders;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Length;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * The batch sampler of a loader that was placed for prediction. It says which rows each batch of predictions is for, as
 * {@link Batch#origins()} does for one batch.
 *
 * @param wrapped the loader's own batch sampler, rebuilt for the rank
 */
public record ReportingBatchSampler(BatchSampler wrapped) implements BatchSampler {
    /** Returns the dataset indices of each of an epoch's batches. */
    public List<long[]> indices(long epoch) {
        List<long[]> all = new ArrayList<>();
        wrapped.batches(epoch).forEachRemaining(batch -> all.add(batch.clone()));
        return all;
    }

    @Override
    public Iterator<long[]> batches(long epoch) {
        return wrapped.batches(epoch);
    }

    @Override
    public Iterator<long[]> batches(long epoch, long start) {
        return wrapped.batches(epoch, start);
    }

    @Override
    public Length length() {
        return wrapped.length();
    }

    @Override
    public String identity() {
        return wrapped.identity();
    }
}
