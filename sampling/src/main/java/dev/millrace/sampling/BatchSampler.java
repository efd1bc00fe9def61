package dev.millrace.sampling;

import dev.millrace.sampling.internal.BucketedBatches;
import dev.millrace.sampling.internal.FixedBatches;
import dev.millrace.sampling.internal.Identities;
import dev.millrace.sampling.internal.TokenBudget;
import java.util.Iterator;

/**
 * Groups an epoch's indices into batches, before any row is loaded.
 *
 * <p>An implementation must give the same batches whenever it is asked for the same epoch. To be shared between ranks, it
 * takes its indices from a {@link Sampler} that is a parameter of its constructor.
 */
@FunctionalInterface
public interface BatchSampler {
    /** The most rows in a batch: 2^24. */
    int MAX_BATCH_SIZE = 1 << 24;

    /** Returns the epoch's batches in order. */
    Iterator<long[]> batches(long epoch);

    /** Returns the epoch's batches from one of them on. This replays the earlier ones, which loads no rows. */
    default Iterator<long[]> batches(long epoch, long start) {
        Iterator<long[]> batches = batches(epoch);
        for (long skipped = 0; skipped < start && batches.hasNext(); skipped++) {
            batches.next();
        }
        return batches;
    }

    /** Returns the number of batches in an epoch. */
    default Length length() {
        return Length.UNKNOWN;
    }

    /** Names this batch sampler in saved state, as {@link Sampler#identity()} does. */
    default String identity() {
        return Identities.ofClass(this);
    }

    /** Cuts a sampler's order into batches of one size, and keeps the last one even if it is short. */
    static BatchSampler of(Sampler sampler, int batchSize) {
        return new FixedBatches(sampler, batchSize, LastBatch.KEEP);
    }

    /** Cuts a sampler's order into batches of one size. */
    static BatchSampler of(Sampler sampler, int batchSize, LastBatch lastBatch) {
        return new FixedBatches(sampler, batchSize, lastBatch);
    }

    /**
     * Batches rows of similar length, so that rows times the longest length is at most {@code maxTokens}. It sorts 16,384
     * of the sampler's indices at a time, and emits their batches in the order that the sampler gave their first rows.
     *
     * @param lengths each row's length, by index; not copied
     */
    static BatchSampler buckets(Sampler sampler, int[] lengths, int maxTokens) {
        return new BucketedBatches(sampler, lengths, new TokenBudget(maxTokens));
    }
}
