package dev.millrace.loaders.internal.state;

import dev.millrace.rows.Origins;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.internal.Seeds;
import java.util.Iterator;

/**
 * A hash of the last batches of indices before a position. A user's sampler is known only by its class, so this is what tells that it
 * gives the same order again.
 */
public final class DrawnIndices {
    /** Before the first batch, and in states that have no hash. */
    public static final long UNKNOWN = 0;

    private static final int BITS_A_BATCH = 4;
    /** Earlier ones have been shifted out, so that a built-in sampler still resumes in constant time. */
    private static final int BATCHES_COVERED = Long.SIZE / BITS_A_BATCH;

    private DrawnIndices() {}

    /** A sampler's batches from a position on, and the hash at that position. */
    public record Resumed(Iterator<long[]> batches, long hash) {}

    public static long after(long hash, Origins batch) {
        return after(hash, batch.offsets());
    }

    private static long after(long hash, long[] batch) {
        long own = 0;
        for (long index : batch) {
            own = 31 * own + index;
        }
        return (hash << BITS_A_BATCH) ^ Seeds.mix(own, batch.length + 1L);
    }

    /** Filler, which follows a sampler's last batch, counts as this. */
    public static long afterNone(long hash) {
        return after(hash, new long[0]);
    }

    /** Calls the sampler once, and throws if it does not lead to the cursor's hash. */
    public static Resumed resume(BatchSampler sampler, BatchPosition cursor) {
        long from = Math.max(0, cursor.position() - BATCHES_COVERED);
        Iterator<long[]> batches = sampler.batches(cursor.epoch(), from);
        long hash = UNKNOWN;
        for (long position = from; position < cursor.position(); position++) {
            hash = batches.hasNext() ? after(hash, batches.next()) : afterNone(hash);
        }
        if (cursor.drawn() != UNKNOWN && cursor.drawn() != hash) {
            throw new IllegalArgumentException(
                    "This state is from another order: the sampler gives other indices for epoch %d than those that were trained. Give it the same seed and settings, and let its order depend only on them and the epoch"
                            .formatted(cursor.epoch()));
        }
        return new Resumed(batches, hash);
    }
}
