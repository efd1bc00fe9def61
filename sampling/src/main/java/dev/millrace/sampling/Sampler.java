package dev.millrace.sampling;

import java.util.PrimitiveIterator;

/**
 * Chooses which rows of an indexed dataset an epoch holds, and their order.
 *
 * <p>An implementation must give the same indices whenever it is asked for the same epoch.
 */
@FunctionalInterface
public interface Sampler {
    /** Returns the epoch's indices in order. */
    PrimitiveIterator.OfLong indices(long epoch);

    /** Returns the number of indices in an epoch. */
    default Length length() {
        return Length.UNKNOWN;
    }

    /** Returns 0 to {@code size - 1} in every epoch. */
    static Sampler sequential(long size) {
        return new ComputedSampler(size, epoch -> position -> position);
    }

    /** Returns 0 to {@code size - 1} in a new order each epoch, in constant memory. */
    static Sampler shuffled(long size, long seed) {
        return new ComputedSampler(size, epoch -> Permutation.of(size, Seeds.mix(seed, epoch)));
    }
}
