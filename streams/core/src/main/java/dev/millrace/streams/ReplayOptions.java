package dev.millrace.streams;

/**
 * Which earlier rows {@code LoaderBuilder.replay} keeps, for each topic partition and for files as a whole.
 *
 * @param rows how many it keeps
 * @param recent whether those are the latest, or else an even sample of all
 */
public record ReplayOptions(int rows, boolean recent, long seed) {
    /** The most rows that are kept. */
    public static final int MAX_ROWS = 1 << 22;

    public ReplayOptions {
        if (rows < 1 || rows > MAX_ROWS) {
            throw new IllegalArgumentException("A replay buffer keeps from 1 to " + MAX_ROWS + " rows, got " + rows);
        }
    }

    /** Keeps a sample in which every earlier row is equally likely. */
    public static ReplayOptions reservoir(int rows, long seed) {
        return new ReplayOptions(rows, false, seed);
    }

    /** Keeps the latest rows. */
    public static ReplayOptions recent(int rows, long seed) {
        return new ReplayOptions(rows, true, seed);
    }
}
