package dev.millrace.features;

import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;

/** Counts categories in bounded memory. When it is full, it forgets the rarer half, so frequent ones stay near exact. */
final class Frequencies {
    private static final int LEAST_CAPACITY = 1 << 16;

    private final int capacity;
    private final Map<String, long[]> counts = new HashMap<>();
    long total;
    private double shareWhenFull = Double.NaN;

    Frequencies(int wanted) {
        capacity = Math.max(LEAST_CAPACITY, 4 * wanted);
    }

    void add(String key) {
        total++;
        counts.computeIfAbsent(key, unused -> new long[1])[0]++;
        if (counts.size() > capacity) {
            shareWhenFull = distinctShare();
            counts.keySet().retainAll(new HashSet<>(top(capacity / 2)));
        }
    }

    int distinct() {
        return counts.size();
    }

    boolean areNearlyAllDifferent() {
        return distinctShare() > 0.95;
    }

    /** Returns the distinct keys' share of all, as of when none had been forgotten. */
    private double distinctShare() {
        return Double.isNaN(shareWhenFull) ? (double) counts.size() / total : shareWhenFull;
    }

    /** Returns the most frequent first, and equally frequent ones in order of name. */
    List<String> top(int count) {
        return counts.entrySet().stream()
                .sorted(Comparator.<Map.Entry<String, long[]>>comparingLong(entry -> -entry.getValue()[0])
                        .thenComparing(Map.Entry.comparingByKey()))
                .limit(count)
                .map(Map.Entry::getKey)
                .toList();
    }
}
