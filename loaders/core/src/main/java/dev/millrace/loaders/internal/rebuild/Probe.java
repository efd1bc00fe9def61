package dev.millrace.loaders.internal.rebuild;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import java.util.Iterator;
import java.util.PrimitiveIterator;
import org.jspecify.annotations.Nullable;

/** Finds out whether a batch sampler draws on what was injected into it, however it wraps that. */
final class Probe {
    private volatile boolean reached;

    @SuppressWarnings("ReferenceEquality") // Users' objects are never compared by equals.
    static boolean isSame(@Nullable Object a, @Nullable Object b) {
        return a == b;
    }

    Sampler around(Sampler sampler) {
        return new Sampler() {
            @Override
            public PrimitiveIterator.OfLong indices(long epoch) {
                reached = true;
                return sampler.indices(epoch);
            }

            @Override
            public Length length() {
                return sampler.length();
            }
        };
    }

    BatchSampler aroundBatches(BatchSampler sampler) {
        return new BatchSampler() {
            @Override
            public Iterator<long[]> batches(long epoch) {
                reached = true;
                return sampler.batches(epoch);
            }

            @Override
            public Length length() {
                return sampler.length();
            }
        };
    }

    boolean isReachedFrom(BatchSampler outer) {
        boolean unused = outer.batches(0).hasNext();
        return reached;
    }
}
