package dev.millrace.bench;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongSupplier;

/** Times contestants in turn, so that a busy moment on the machine costs them all alike. */
public final class Race {
    private static final int WARM_UPS = 2;

    private final long rows;
    private final int passes;
    private final Map<String, LongSupplier> contestants = new LinkedHashMap<>();

    /** Rows a second over the timed passes. */
    public record Rate(long median, long slowest, long fastest) {}

    Race(long rows, int passes) {
        this.rows = rows;
        this.passes = passes;
    }

    /** Enters a contestant, which makes one pass and returns how many rows it saw. */
    Race enter(String name, LongSupplier pass) {
        contestants.put(name, pass);
        return this;
    }

    Map<String, Rate> run() {
        Map<String, long[]> rates = new LinkedHashMap<>();
        for (int pass = -WARM_UPS; pass < passes; pass++) {
            for (Map.Entry<String, LongSupplier> contestant : contestants.entrySet()) {
                long start = System.nanoTime();
                long seen = contestant.getValue().getAsLong();
                long nanos = System.nanoTime() - start;
                if (seen != rows) {
                    throw new IllegalStateException(contestant.getKey() + " saw " + seen + " rows of " + rows);
                }
                rates.computeIfAbsent(contestant.getKey(), name -> new long[passes])[Math.max(pass, 0)] =
                        Math.round(rows * 1e9 / nanos);
            }
        }
        Map<String, Rate> results = new LinkedHashMap<>();
        rates.forEach((name, all) -> {
            Arrays.sort(all);
            results.put(name, new Rate(all[passes / 2], all[0], all[passes - 1]));
        });
        return results;
    }
}
