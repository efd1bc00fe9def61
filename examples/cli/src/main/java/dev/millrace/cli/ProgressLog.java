package dev.millrace.cli;

import java.io.PrintWriter;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;

/** Prints training progress about once a second: the rows, the recent loss, and the rate since the line before. */
final class ProgressLog {
    private static final long INTERVAL_NANOS = 1_000_000_000;

    private final PrintWriter err;
    private long lastTime;
    private long lastRows = -1;

    ProgressLog(PrintWriter err) {
        this.err = err;
    }

    void onStep(long rows, boolean last, DoubleSupplier loss, Supplier<String> more) {
        long now = System.nanoTime();

        if (lastRows < 0) {
            lastTime = now;
            lastRows = rows;
        } else if (last || now - lastTime >= INTERVAL_NANOS) {
            err.println(Output.format(
                    "%,11d rows   loss %.4f   %,9.0f rows/s   %s",
                    rows, loss.getAsDouble(), (rows - lastRows) * 1e9 / (now - lastTime), more.get()));
            lastTime = now;
            lastRows = rows;
        }
    }
}
