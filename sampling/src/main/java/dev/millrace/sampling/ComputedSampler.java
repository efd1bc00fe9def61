package dev.millrace.sampling;

import java.util.NoSuchElementException;
import java.util.PrimitiveIterator;
import java.util.function.LongFunction;
import java.util.function.LongUnaryOperator;

/** A sampler that computes each index from its epoch and position. */
final class ComputedSampler implements Sampler {
    private final long size;
    private final LongFunction<LongUnaryOperator> orderOfEpoch;

    ComputedSampler(long size, LongFunction<LongUnaryOperator> orderOfEpoch) {
        Permutation.checkSize(size);
        this.size = size;
        this.orderOfEpoch = orderOfEpoch;
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch) {
        LongUnaryOperator order = orderOfEpoch.apply(epoch);
        return new PrimitiveIterator.OfLong() {
            private long position;

            @Override
            public boolean hasNext() {
                return position < size;
            }

            @Override
            public long nextLong() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return order.applyAsLong(position++);
            }
        };
    }

    @Override
    public Length length() {
        return Length.of(size);
    }
}
