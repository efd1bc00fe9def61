package dev.millrace.files.internal.parquet;

import dev.millrace.rows.DataException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Reads Parquet's small integers, which are stored as runs of one value and runs of packed bits. */
final class Runs {
    /** The array must go on for this many bytes after its data, since a whole word is read for each value. */
    static final int PADDING = Long.BYTES;

    private static final VarHandle WORDS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private final byte[] data;
    private final int end;
    private final int width;
    private final long mask;
    private long nextRun;
    private long left;
    private int repeated;

    /** The place of the next value of a packed run, or -1 in a run of one value. */
    private long bit;

    private Runs(byte[] data, int from, int end, int width) {
        if (width < 0 || width > Integer.SIZE || from > end || end > data.length - PADDING) {
            throw damaged();
        }
        this.data = data;
        this.end = end;
        this.width = width;
        mask = (1L << width) - 1;
        nextRun = from;
    }

    /** Reads from a buffer's position up to {@code end}. The buffer must wrap a whole array. */
    @SuppressWarnings("ByteBufferBackingArray")
    static Runs of(ByteBuffer page, int end, int width) {
        return new Runs(page.array(), page.position(), end, width);
    }

    int[] next(int count) {
        int[] values = new int[count];
        next(values, count);
        return values;
    }

    void next(int[] values, int count) {
        for (int at = 0; at < count; ) {
            int taken = take(count - at);
            if (bit < 0) {
                Arrays.fill(values, at, at + taken, repeated);
            } else {
                unpack(values, at, at + taken);
            }
            at += taken;
        }
    }

    /** Returns them as definition levels. */
    Levels levels(int count) {
        Levels levels = new Levels();
        for (int at = 0; at < count; ) {
            int taken = take(count - at);
            if (bit < 0) {
                levels.add(0, repeated, taken);
            }
            for (int i = 0; bit >= 0 && i < taken; i++, bit += width) {
                levels.add(0, valueAt(bit), 1);
            }
            at += taken;
        }
        return levels;
    }

    void skip(int count) {
        while (count > 0) {
            int taken = take(count);
            bit += bit < 0 ? 0 : (long) taken * width;
            count -= taken;
        }
    }

    /** A word has at least 57 bits from any place on, so up to 19 bits wide it gives three values. */
    private void unpack(int[] values, int from, int to) {
        long at = bit;
        int i = from;
        for (; width <= 19 && i < to - 2; i += 3, at += 3L * width) {
            long word = wordAt(at);
            values[i] = (int) (word & mask);
            values[i + 1] = (int) (word >>> width & mask);
            values[i + 2] = (int) (word >>> (2 * width) & mask);
        }
        for (; i < to; i++, at += width) {
            values[i] = valueAt(at);
        }
        bit = at;
    }

    private int valueAt(long place) {
        return (int) (wordAt(place) & mask);
    }

    private long wordAt(long place) {
        return (long) WORDS.get(data, (int) (place >>> 3)) >>> (place & 7);
    }

    /** Returns how many values to read of the current run, which are all within the data. */
    private int take(int wanted) {
        while (left == 0) {
            long header = 0;
            for (int shift = 0, next = 0x80; next >= 0x80; shift += 7) {
                if (nextRun >= end || shift > Integer.SIZE) {
                    throw damaged();
                }
                next = data[(int) nextRun++] & 0xFF;
                header |= (long) (next & 0x7F) << shift;
            }
            boolean packed = header % 2 == 1;
            left = packed ? header / 2 * Byte.SIZE : header / 2;
            bit = packed ? nextRun * Byte.SIZE : -1;
            repeated = valueAt(nextRun * Byte.SIZE);
            nextRun += packed ? header / 2 * width : (width + 7) / Byte.SIZE;
        }
        int taken = (int) Math.min(left, wanted);
        // Some writers leave out the unused end of the last packed run.
        if (bit < 0 ? nextRun > end : bit + (long) taken * width > (long) end * Byte.SIZE) {
            throw damaged();
        }
        left -= taken;
        return taken;
    }

    private static DataException damaged() {
        return new DataException("a page is damaged: it ends before its values do");
    }
}
