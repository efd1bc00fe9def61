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
    private static final long LISTED_MEMBERS =
            Math.min(1 << 30, Math.max(1 << 22, Runtime.getRuntime().maxMemory() / 256));

    private static final int LARGEST_BLOCK = 256;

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
                epoch -> Order.of(ranks.orderOfEpoch.apply(epoch))
                        .then(rank -> listed != null ? listed[(int) rank] : rows.get(rank)));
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
        Order order = Order.of(orderOfEpoch.apply(epoch));
        return new PrimitiveIterator.OfLong() {
            private long position = start;
            private long[] block = {};
            private int taken;

            @Override
            public boolean hasNext() {
                return taken < block.length || position < size;
            }

            @Override
            public long nextLong() {
                if (taken == block.length) {
                    computeBlock();
                }
                return block[taken++];
            }

            /** Blocks start small, for a caller who wants only one index. */
            private void computeBlock() {
                if (position >= size) {
                    throw new NoSuchElementException();
                }
                int count =
                        (int) Math.min(Math.min(LARGEST_BLOCK, 1 + 4 * block.length), (size - position - 1) / step + 1);
                block = count == block.length ? block : new long[count];
                for (int i = 0; i < count; i++, position += step) {
                    block[i] = position;
                }
                order.replaceAll(block);
                taken = 0;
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
