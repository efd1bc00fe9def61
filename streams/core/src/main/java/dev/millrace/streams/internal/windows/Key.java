package dev.millrace.streams.internal.windows;

import dev.millrace.sampling.internal.Seeds;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A key's text as UTF-8, its bytes, or its number. One that is only looked up points into a column, and is used again for the next row. */
final class Key implements Comparable<Key> {
    private byte[] bytes = {};
    private int from;
    private int to;

    /** The first eight bytes, and a hash of the others that is exact for up to seven. Most keys compare without a look at their bytes. */
    private long head;

    private long rest;

    Key pointAt(byte[] array, int start, int end) {
        bytes = array;
        from = start;
        to = end;
        head = 0;
        rest = 0;
        for (int i = start; i < end; i++) {
            if (i - start < Long.BYTES) {
                head = head << Byte.SIZE | (array[i] & 0xFF);
            } else {
                rest = 257 * rest + (array[i] & 0xFF);
            }
        }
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
        return other instanceof Key key
                && head == key.head
                && rest == key.rest
                && to - from == key.to - key.from
                && (to - from < 2 * Long.BYTES || compareTo(key) == 0);
    }

    @Override
    public int hashCode() {
        return (int) Seeds.mix(head, rest);
    }
}
