package dev.millrace.streams.internal.stages;

import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.sampling.internal.Seeds;
import java.util.IdentityHashMap;
import java.util.function.Function;

/**
 * Shuffles a window by sorting on a hash of each row's origin. Any subset of the rows therefore keeps its relative
 * order, and a run can resume in the middle of a window by reading only the rows that are left of it.
 */
public final class WindowOrder {
    private WindowOrder() {}

    static int[] of(Origins origins, long key) {
        long[] hashes = hashes(origins, key);
        // The hashes are uniform, so a counting sort on their top bits leaves about one row in each bucket.
        int bits = Integer.SIZE - Integer.numberOfLeadingZeros(Math.max(1, hashes.length - 1));
        int shift = Long.SIZE - 1 - bits;
        int[] next = new int[(1 << bits) + 1];
        for (long hash : hashes) {
            next[(int) (hash >>> shift) + 1]++;
        }
        for (int bucket = 1; bucket < next.length; bucket++) {
            next[bucket] += next[bucket - 1];
        }
        int[] order = new int[hashes.length];
        for (int row = 0; row < hashes.length; row++) {
            order[next[(int) (hashes[row] >>> shift)]++] = row;
        }
        for (int i = 1; i < order.length; i++) {
            int row = order[i];
            int at = i;
            for (; at > 0 && hashes[order[at - 1]] > hashes[row]; at--) {
                order[at] = order[at - 1];
            }
            order[at] = row;
        }
        return order;
    }

    /** Returns 63 random bits for each row. */
    @SuppressWarnings("ReferenceEquality") // Only saves hashing the same name again.
    static long[] hashes(Origins origins, long key) {
        long[] hashes = new long[origins.size()];
        Split split = null;
        long splitKey = 0;
        IdentityHashMap<Split, Long> splitKeys = new IdentityHashMap<>();
        Function<Split, Long> keyOf = each -> keyOf(each, key);
        for (int row = 0; row < hashes.length; row++) {
            if (origins.split(row) != split) {
                split = origins.split(row);
                splitKey = splitKeys.computeIfAbsent(split, keyOf);
            }
            hashes[row] = hash(splitKey, origins.offset(row), origins.part(row));
        }
        return hashes;
    }

    public static long keyOf(Split split, long key) {
        return split.name().chars().asLongStream().reduce(key, Seeds::mix);
    }

    /** Returns what a row is sorted by. */
    public static long hash(long splitKey, long offset, int part) {
        long hash = Seeds.mix(splitKey, offset);
        return (part == 0 ? hash : Seeds.mix(hash, part)) >>> 1;
    }
}
