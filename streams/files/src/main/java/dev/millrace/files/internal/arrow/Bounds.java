package dev.millrace.files.internal.arrow;

import dev.millrace.rows.DataException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.stream.IntStream;

/** Where some rows' items or bytes lie: from {@code first} on, with {@code offsets} counted from there. */
record Bounds(long first, int[] offsets, int longest) {
    static Bounds even(long from, int count, int length) {
        return new Bounds(
                from * length,
                IntStream.rangeClosed(0, count)
                        .map(row -> Math.multiplyExact(row, length))
                        .toArray(),
                length);
    }

    static Bounds read(ArrowBody body, int buffer, boolean large, long from, int count) throws IOException {
        int width = large ? Long.BYTES : Integer.BYTES;
        ByteBuffer stored = body.borrow(buffer, from * width, (count + 1L) * width);
        long first = large ? stored.getLong(0) : stored.getInt(0);
        int[] offsets = new int[count + 1];
        int longest = 0;
        for (int row = 1; row <= count; row++) {
            offsets[row] = Math.toIntExact((large ? stored.getLong(row * width) : stored.getInt(row * width)) - first);
            if (offsets[row] < offsets[row - 1]) {
                throw new DataException("it is damaged: a row ends before it starts");
            }
            longest = Math.max(longest, offsets[row] - offsets[row - 1]);
        }
        return new Bounds(first, offsets, longest);
    }

    /** Arrow lets a missing row keep its place, and a column does not. */
    boolean areEmptyIn(BitSet rows) {
        return rows.stream().allMatch(row -> offsets[row] == offsets[row + 1]);
    }
}
