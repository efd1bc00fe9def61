package dev.millrace.streams.internal.windows;

/** The readings that one key holds, which lie from {@link #start} up to {@link #end} in the {@link Shelves}. */
final class Series {
    final Key key;
    int start;
    int end;

    /** Where the room for more ends. */
    int limit;

    /** How many readings to pass over, where windows lie further apart than they are long. */
    int skip;

    /** The number of its last record among those of the split. Only a key that has had one has a time. */
    long lastRecord = NONE;

    long lastTime;

    /** How many rows of the current chunk it has. */
    int incoming;

    boolean isForgotten;

    static final long NONE = Long.MIN_VALUE;

    Series(Key key) {
        this.key = key;
    }

    int held() {
        return end - start;
    }
}
