package dev.millrace.sampling.internal;

import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import java.util.PrimitiveIterator;
import org.jspecify.annotations.Nullable;

/** The indices of another sampler that are in a set, in its order. */
public final class KeptIndices implements Sampler {
    final Sampler whole;
    private final IndexSet rows;
    private volatile @Nullable Length counted;

    public KeptIndices(Sampler whole, IndexSet rows) {
        this.whole = whole;
        this.rows = rows;
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch) {
        PrimitiveIterator.OfLong all = whole.indices(epoch);
        return Indices.generate(() -> {
            while (all.hasNext()) {
                long index = all.nextLong();
                if (rows.contains(index)) {
                    return index;
                }
            }
            return Indices.END;
        });
    }

    /** Only a built-in order that repeats no row is known to have the same rows in every epoch. */
    @Override
    public Length length() {
        Length known = counted;
        if (known == null) {
            known = whole instanceof ComputedSampler computed && !computed.repeats.getAsBoolean()
                    ? Length.of(Indices.count(indices(0)))
                    : whole.length().isUnbounded() ? Length.UNBOUNDED : Length.UNKNOWN;
            counted = known;
        }
        return known;
    }

    @Override
    public String identity() {
        return whole.identity() + " within " + Identities.of(rows);
    }
}
