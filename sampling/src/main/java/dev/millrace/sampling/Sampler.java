package dev.millrace.sampling;

import dev.millrace.sampling.internal.ComputedSampler;
import dev.millrace.sampling.internal.Draws;
import dev.millrace.sampling.internal.Identities;
import dev.millrace.sampling.internal.Permutation;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.sampling.internal.ShardedSampler;
import java.util.Arrays;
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

    /** Returns the epoch's indices from a position on. This replays them; the built-in samplers take constant time. */
    default PrimitiveIterator.OfLong indices(long epoch, long start) {
        PrimitiveIterator.OfLong indices = indices(epoch);
        for (long skipped = 0; skipped < start && indices.hasNext(); skipped++) {
            indices.nextLong();
        }
        return indices;
    }

    /** Returns the number of indices in an epoch. */
    default Length length() {
        return Length.UNKNOWN;
    }

    /**
     * Names this sampler in saved state, which is refused under another name. Override it to include the settings that
     * decide the order, such as a seed.
     */
    default String identity() {
        return Identities.ofClass(this);
    }

    /**
     * Returns a rank's share of this order: every {@code worldSize}-th index. For training, the order is first extended
     * from its start until all ranks get as many, so fewer rows than there are ranks are repeated.
     */
    default Sampler shard(Topology topology, Stage stage) {
        return topology.worldSize() == 1 ? this : new ShardedSampler(this, topology, stage == Stage.TRAIN);
    }

    /** Returns 0 to {@code size - 1} in every epoch. */
    static Sampler sequential(long size) {
        return new ComputedSampler("sequential(" + size + ")", size, epoch -> position -> position);
    }

    /** Returns 0 to {@code size - 1} in a new order each epoch, in constant memory. The size may be up to 2^40. */
    static Sampler shuffled(long size, long seed) {
        return new ComputedSampler(
                "shuffled(" + size + ", seed " + seed + ")",
                size,
                epoch -> Permutation.of(size, Seeds.mix(seed, epoch)));
    }

    /** Returns these indices in every epoch. */
    static Sampler of(long... indices) {
        long[] order = indices.clone();
        return new ComputedSampler(
                "of(" + Identities.of(Arrays.stream(order)) + ")",
                order.length,
                () -> Arrays.stream(order).distinct().count() < order.length,
                epoch -> position -> order[(int) position]);
    }

    /** Returns the members of a set in increasing order. */
    static Sampler subset(IndexSet rows) {
        return ComputedSampler.over(IndexSet.copyOf(rows), (ComputedSampler) sequential(rows.size()));
    }

    /** Returns the members of a set in a new order each epoch. */
    static Sampler subset(IndexSet rows, long seed) {
        return ComputedSampler.over(IndexSet.copyOf(rows), (ComputedSampler) shuffled(rows.size(), seed));
    }

    /** Makes {@code draws} independent draws from 0 to {@code size - 1} in each epoch. */
    static Sampler withReplacement(long size, long draws, long seed) {
        return Draws.uniform(size, draws, seed);
    }

    /** Makes {@code draws} independent draws in each epoch, each row with a chance in proportion to its weight. */
    static Sampler weighted(double[] weights, long draws, long seed) {
        return Draws.weighted(weights, draws, seed);
    }

    /** Draws as many rows as there are labels, with replacement, so that every class is equally likely. */
    static Sampler classBalanced(long[] labels, long seed) {
        return Draws.balanced(labels, seed);
    }
}
