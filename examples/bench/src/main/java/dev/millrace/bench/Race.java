package dev.millrace.bench;

import static java.util.Objects.requireNonNull;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.Stream;

/** Times contestants in turn, so that a busy moment on the machine costs them all alike. */
public final class Race {
    private static final int MAX_WARM_UPS = 300;

    /** So short a round, over so few rows, is mostly opening and closing, for which the compiler is never quiet. */
    private static final long SHORT_ROUND_NANOS = 30_000_000;

    private static final int FEW_ROWS = 20_000;
    private static final int FEW_WARM_UPS = 20;

    private final long rows;
    private final int passes;
    private final Duration longestWarmUp;
    private final boolean withLimit;
    private final Map<String, LongSupplier> contestants = new LinkedHashMap<>();

    /** Rows a second over the timed passes. */
    public record Rate(long median, long slowest, long fastest) {}

    /** How many passes are timed, and whether the workload's limit takes part, and the same work through a row step. */
    public record Plan(int passes, Duration longestWarmUp, boolean withLimit, boolean mapped) {}

    Race(long rows, Plan plan) {
        this.rows = rows;
        passes = plan.passes;
        longestWarmUp = plan.longestWarmUp;
        withLimit = plan.withLimit;
    }

    /** Enters the part of the work that no loader can avoid. */
    Race limit(String name, LongSupplier pass) {
        return withLimit ? enter(name, pass) : this;
    }

    /** Enters a contestant, which makes one pass and returns how many rows it saw. */
    Race enter(String name, LongSupplier pass) {
        contestants.put(name, pass);
        return this;
    }

    Map<String, Rate> run() {
        warmUp();
        Map<String, long[]> rates = new LinkedHashMap<>();
        for (int pass = 0; pass < passes; pass++) {
            for (String name : contestants.keySet()) {
                rates.computeIfAbsent(name, unused -> new long[passes])[pass] = Math.round(rows * 1e9 / time(name));
            }
        }

        Map<String, Rate> results = new LinkedHashMap<>();
        rates.forEach((name, all) -> {
            Arrays.sort(all);
            results.put(name, new Rate(all[passes / 2], all[0], all[passes - 1]));
        });
        if (withLimit && contestants.containsKey("millrace")) {
            results.putAll(busiestThread());
        }
        return results;
    }

    /** Returns the rate that Millrace's busiest single thread allows, under a name that says which it is. */
    private Map<String, Rate> busiestThread() {
        List<Map.Entry<String, Long>> busiest = Stream.generate(() -> Collections.max(
                        SerialTime.during(() -> time("millrace")).entrySet(),
                        Map.Entry.<String, Long>comparingByValue()))
                .limit(3)
                .sorted(Map.Entry.comparingByValue())
                .toList();
        long[] rates = busiest.stream()
                .mapToLong(thread -> Math.round(rows * 1e9 / thread.getValue()))
                .toArray();
        return Map.of(
                "thread " + busiest.get(1).getKey().replaceAll("millrace-|-\\d+", ""),
                new Rate(rates[1], rates[2], rates[0]));
    }

    /** Runs rounds until the JIT compiler takes under 3% of one: with few cores it would compete with the contestants. */
    void warmUp() {
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        long start = System.nanoTime();
        long nanos = Long.MAX_VALUE;
        for (int round = 0, quiet = 0;
                round < (rows < FEW_ROWS && nanos < SHORT_ROUND_NANOS ? FEW_WARM_UPS : MAX_WARM_UPS)
                        && quiet < 3
                        && System.nanoTime() - start < longestWarmUp.toNanos();
                round++) {
            long compiling = compiler.getTotalCompilationTime();
            nanos = contestants.keySet().stream().mapToLong(this::time).sum();
            quiet = (compiler.getTotalCompilationTime() - compiling) * 1e6 < 0.03 * nanos ? quiet + 1 : 0;
        }
    }

    private long time(String name) {
        long start = System.nanoTime();
        long seen = requireNonNull(contestants.get(name)).getAsLong();
        long nanos = System.nanoTime() - start;
        if (seen != rows) {
            throw new IllegalStateException(name + " saw " + seen + " rows of " + rows);
        }
        return nanos;
    }
}
