package dev.millrace.bench.sweep;

import java.lang.management.CompilationMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;

/**
 * One pass, which is cut short if it takes long.
 *
 * @param first the seconds until the first batch, which {@code seconds} includes
 * @param later the rows after that batch
 */
public record Timing(
        String feature, String way, int rows, int batch, double first, long later, double seconds, boolean whole) {
    private static final long PASS_NANOS = 150_000_000;
    private static final long ROUND_NANOS = 300_000_000;
    private static final long LONGEST_CASE_NANOS = 2_500_000_000L;
    private static final CompilationMXBean COMPILER = ManagementFactory.getCompilationMXBean();
    private static final int LEAST_PASSES = 2;

    /** Tells {@code more} the rows of each batch, until that returns false. */
    interface Pass {
        void run(IntPredicate more) throws Exception;
    }

    /** Returns the best of as many passes as there is time for. There is more while the JIT compiler is busy. */
    static Timing best(String feature, String way, int rows, int batch, Pass pass) {
        List<Timing> all = new ArrayList<>();
        long began = System.nanoTime();
        for (boolean isWarm = false;
                all.size() < LEAST_PASSES || (!isWarm && System.nanoTime() - began < LONGEST_CASE_NANOS); ) {
            long compiling = COMPILER.getTotalCompilationTime();
            long round = System.nanoTime();
            do {
                all.add(of(feature, way, rows, batch, pass));
            } while (System.nanoTime() - round < ROUND_NANOS);
            isWarm = (COMPILER.getTotalCompilationTime() - compiling) * 1e6 < 0.1 * (System.nanoTime() - round);
        }
        return Collections.min(all, Comparator.comparingDouble(Timing::wholeSeconds));
    }

    private static Timing of(String feature, String way, int rows, int batch, Pass pass) {
        Watch watch = new Watch();
        try {
            pass.run(watch);
        } catch (Exception e) {
            throw new IllegalStateException(feature + " through " + way + " failed: " + e, e);
        }
        long end = watch.stopped > 0 ? watch.stopped : System.nanoTime() - watch.start;
        return new Timing(feature, way, rows, batch, watch.first / 1e9, watch.later, end / 1e9, watch.stopped == 0);
    }

    private double wholeSeconds() {
        return whole ? seconds : first + (seconds - first) * rows / later;
    }

    private static final class Watch implements IntPredicate {
        final long start = System.nanoTime();
        long first;
        long later;
        long stopped;

        @Override
        public synchronized boolean test(int rows) {
            long now = System.nanoTime() - start;
            if (first == 0) {
                first = now;
            } else if (stopped == 0) {
                later += rows;
                stopped = now - first > PASS_NANOS ? now : 0;
            }
            return stopped == 0;
        }
    }
}
