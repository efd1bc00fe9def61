package dev.millrace.sampling.internal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** The rule of length buckets: a batch's rows times its longest length, as padding makes it, is at most this. */
public record TokenBudget(int maxTokens) {
    public TokenBudget {
        if (maxTokens < 1) {
            throw new IllegalArgumentException("maxTokens must be at least 1, got " + maxTokens);
        }
    }

    /** Whether a row of this length can be in any batch. */
    public boolean fits(long length) {
        return length >= 0 && length <= maxTokens;
    }

    /** Says what is wrong with a length that does not fit. */
    public String explain(long length) {
        return "its length of " + length + " is not within the budget of " + maxTokens
                + " tokens; truncate or filter such rows, or raise the budget";
    }

    /**
     * Sorts rows by length, cuts them into batches, and orders the batches by their shortest row's position. Leaving any
     * whole batches out of the input gives the others unchanged, which is what resuming relies on.
     *
     * @param lengths that all {@link #fits fit}
     * @return positions in {@code lengths}
     */
    public List<int[]> cut(int[] lengths) {
        long[] sorted = new long[lengths.length];
        Arrays.setAll(sorted, row -> (long) Math.max(1, lengths[row]) << Integer.SIZE | row);
        Arrays.sort(sorted);
        List<int[]> batches = new ArrayList<>();
        for (int start = 0, end = 1; start < sorted.length; start = end++) {
            while (end < sorted.length && (end + 1L - start) * (sorted[end] >>> Integer.SIZE) <= maxTokens) {
                end++;
            }
            batches.add(
                    Arrays.stream(sorted, start, end).mapToInt(key -> (int) key).toArray());
        }
        batches.sort(Comparator.comparingInt(batch -> batch[0]));
        return batches;
    }
}
