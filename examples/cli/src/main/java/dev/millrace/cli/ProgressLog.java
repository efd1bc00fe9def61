package dev.millrace.cli;

import java.io.PrintWriter;
import java.util.function.Supplier;

/** Prints training progress about once a second: rows, mean loss and rate since the line before. */
final class ProgressLog {
    private static final long INTERVAL_NANOS = 1_000_000_000;

    private final PrintWriter err;
    private long lastTime;
    private long lastRows = -1;
    private double lossSum;
    private int steps;

    ProgressLog(PrintWriter err) {
        this.err = err;
    }

    void onStep(long rows, float loss, boolean last, Supplier<String> more) {
        long now = System.nanoTime();
        lossSum += loss;
        steps++;
        if (lastRows < 0) {
            lastTime = now;
            lastRows = rows;
        } else if (last || now - lastTime >= INTERVAL_NANOS) {
            err.println(Output.format(
                    "%,11d rows   loss %.4f   %,9.0f rows/s   %s",
                    rows, lossSum / steps, (rows - lastRows) * 1e9 / (now - lastTime), more.get()));
            lastTime = now;
            lastRows = rows;
            lossSum = 0;
            steps = 0;
        }
    }
}
