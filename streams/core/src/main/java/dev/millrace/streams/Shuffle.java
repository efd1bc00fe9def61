package dev.millrace.streams;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How a stream is reordered: a window at a time, by a hash of seed, epoch and each row's origin.
 *
 * @param seed null to keep the order of arrival
 * @param maxWait how long a row may wait for its window to fill; null for no limit, which keeps the order repeatable
 * @param windowLeft for a resumed run, the rows that were left of the window after the last batch; otherwise 0
 */
public record Shuffle(
        Window window,
        @Nullable Long seed,
        long epoch,
        @Nullable Duration maxWait,
        int windowLeft) {
    /** Returns a shuffle with the default window and no deadline. */
    public static Shuffle of(long seed, long epoch) {
        return new Shuffle(Window.DEFAULT, seed, epoch, null, 0);
    }

    public Shuffle withWindow(Window size) {
        return new Shuffle(size, seed, epoch, maxWait, windowLeft);
    }

    public Shuffle withMaxWait(Duration deadline) {
        return new Shuffle(window, seed, epoch, deadline, windowLeft);
    }
}
