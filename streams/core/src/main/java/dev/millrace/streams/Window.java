package dev.millrace.streams;

/**
 * How much of a stream is shuffled at a time. A window closes at whichever bound it reaches first. Both count rows as
 * they come, so the order of stored data depends on neither clocks nor the reader's chunks.
 */
public record Window(int rows, long bytes) {
    /** 16,384 rows or 64 MiB. */
    public static final Window DEFAULT = new Window(16_384, 64L << 20);

    /** The most rows in a window: 2^26. */
    public static final int MAX_ROWS = 1 << 26;

    public Window {
        if (rows < 1 || rows > MAX_ROWS) {
            throw new IllegalArgumentException("a window must have from 1 to " + MAX_ROWS + " rows, got " + rows);
        }
        if (bytes < 1) {
            throw new IllegalArgumentException("a window must have at least 1 byte, got " + bytes);
        }
    }

    /** Returns a window of this many rows, and the default 64 MiB. */
    public static Window ofRows(int rows) {
        return new Window(rows, DEFAULT.bytes);
    }
}
