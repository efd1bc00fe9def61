package dev.millrace.sampling.internal;

import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import java.util.NoSuchElementException;
import java.util.PrimitiveIterator;
import java.util.function.BooleanSupplier;
import java.util.function.LongFunction;
import java.util.function.LongUnaryOperator;

/** A sampler that computes each index from its epoch and position. */
public final class ComputedSampler implements Sampler {
    /** Up to this size, a set's members are looked up in an array and not in the compressed set. */
    static final int LISTED_MEMBERS = 1 << 22;

    private final String identity;
    private final long size;
    final BooleanSupplier repeats;
    private final LongFunction<LongUnaryOperator> orderOfEpoch;

    public ComputedSampler(String identity, long size, LongFunction<LongUnaryOperator> orderOfEpoch) {
        this(identity, size, () -> false, orderOfEpoch);
    }

    public ComputedSampler(
            String identity, long size, BooleanSupplier repeats, LongFunction<LongUnaryOperator> orderOfEpoch) {
        this.repeats = repeats;
        Indices.checkSize(size);
        this.identity = identity;
        this.size = size;
        this.orderOfEpoch = orderOfEpoch;
    }

    /** Returns the members of a set, in the order that {@code ranks} gives for their ranks. */
    public static ComputedSampler over(IndexSet rows, ComputedSampler ranks) {
        long[] listed = rows.size() <= LISTED_MEMBERS ? rows.stream().toArray() : null;
        return new ComputedSampler(
                ranks.identity + " of subset " + Identities.of(rows),
                ranks.size,
                epoch -> ranks.orderOfEpoch
                        .apply(epoch)
                        .andThen(rank -> listed != null ? listed[(int) rank] : rows.get(rank)));
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch) {
        return indices(epoch, 0);
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch, long start) {
        return indices(epoch, start, 1);
    }

    /** Returns every {@code step}-th index from a position on, computing none of the others. */
    PrimitiveIterator.OfLong indices(long epoch, long start, int step) {
        LongUnaryOperator order = orderOfEpoch.apply(epoch);
        return new PrimitiveIterator.OfLong() {
            private long position = start;

            @Override
            public boolean hasNext() {
                return position < size;
            }

            @Override
            public long nextLong() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                position += step;
                return order.applyAsLong(position - step);
            }
        };
    }

    @Override
    public Length length() {
        return Length.of(size);
    }

    @Override
    public String identity() {
        return identity;
    }

    @Override
    public String toString() {
        return identity;
    }
}
