package dev.millrace.streams.internal.windows;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A key's text as UTF-8, its bytes, or its number. One that is only looked up points into a column, and is used again for the next row. */
final class Key implements Comparable<Key> {
    private byte[] bytes = {};
    private int from;
    private int to;
    private int hash;

    Key pointAt(byte[] array, int start, int end) {
        bytes = array;
        from = start;
        to = end;
        int sum = 0;
        for (int i = start; i < end; i++) {
            sum = 257 * sum + array[i];
        }
        hash = sum;
        return this;
    }

    Key copy() {
        return new Key().pointAt(Arrays.copyOfRange(bytes, from, to), 0, to - from);
    }

    /** Only for a {@link #copy}. The array must not be changed. */
    byte[] bytes() {
        return bytes;
    }

    @Override
    public int compareTo(Key other) {
        return Arrays.compare(bytes, from, to, other.bytes, other.from, other.to);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key key && Arrays.equals(bytes, from, to, key.bytes, key.from, key.to);
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
