package dev.millrace.sampling;

import java.util.Iterator;

/**
 * Groups an epoch's indices into batches, before any row is loaded.
 *
 * <p>An implementation must give the same batches whenever it is asked for the same epoch.
 */
@FunctionalInterface
public interface BatchSampler {
    /** The most rows in a batch: 2^24. */
    int MAX_BATCH_SIZE = 1 << 24;

    /** Returns the epoch's batches in order. */
    Iterator<long[]> batches(long epoch);

    /** Returns the number of batches in an epoch. */
    default Length length() {
        return Length.UNKNOWN;
    }

    /** Cuts a sampler's order into batches of one size, and keeps the last one even if it is short. */
    static BatchSampler of(Sampler sampler, int batchSize) {
        return of(sampler, batchSize, LastBatch.KEEP);
    }

    /** Cuts a sampler's order into batches of one size. */
    static BatchSampler of(Sampler sampler, int batchSize, LastBatch lastBatch) {
        return new FixedBatches(sampler, checkBatchSize(batchSize), lastBatch);
    }

    /** Returns {@code batchSize} if it is from 1 to {@link #MAX_BATCH_SIZE}, and throws otherwise. */
    static int checkBatchSize(int batchSize) {
        if (batchSize < 1 || batchSize > MAX_BATCH_SIZE) {
            throw new IllegalArgumentException(
                    "batchSize must be from 1 to " + MAX_BATCH_SIZE + " rows, got " + batchSize);
        }
        return batchSize;
    }
}
