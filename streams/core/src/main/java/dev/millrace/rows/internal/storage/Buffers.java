package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ElementType;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;

/** Bulk copies between primitive arrays and byte buffers, in the buffer's byte order. */
public final class Buffers {
    private Buffers() {}

    /** Copies a run of elements from an array to an element index of a buffer. */
    @FunctionalInterface
    public interface Output {
        public void put(int at, Object array, int start, int count);
    }

    /** Returns an output whose index 0 is the buffer's position. */
    public static Output output(ElementType type, ByteBuffer buffer) {
        int base = buffer.position();
        return switch (type) {
            case BOOL ->
                (at, array, start, count) -> {
                    boolean[] flags = (boolean[]) array;
                    byte[] bytes = new byte[count];
                    for (int i = 0; i < bytes.length; i++) {
                        bytes[i] = (byte) (flags[start + i] ? 1 : 0);
                    }
                    buffer.put(base + at, bytes);
                };
            case INT8, UINT8 -> (at, array, start, count) -> buffer.put(base + at, (byte[]) array, start, count);
            case INT16 -> {
                ShortBuffer view = buffer.asShortBuffer();
                yield (at, array, start, count) -> view.put(at, (short[]) array, start, count);
            }
            case INT32 -> {
                IntBuffer view = buffer.asIntBuffer();
                yield (at, array, start, count) -> view.put(at, (int[]) array, start, count);
            }
            case INT64 -> {
                LongBuffer view = buffer.asLongBuffer();
                yield (at, array, start, count) -> view.put(at, (long[]) array, start, count);
            }
            case FLOAT32 -> {
                FloatBuffer view = buffer.asFloatBuffer();
                yield (at, array, start, count) -> view.put(at, (float[]) array, start, count);
            }
            case FLOAT64 -> {
                DoubleBuffer view = buffer.asDoubleBuffer();
                yield (at, array, start, count) -> view.put(at, (double[]) array, start, count);
            }
        };
    }

    /** Copies {@code count} elements from the buffer's position, which does not move, into an array at an index. */
    public static void read(ElementType type, ByteBuffer buffer, Object array, int at, int count) {
        switch (type) {
            case BOOL -> {
                for (int i = 0; i < count; i++) {
                    ((boolean[]) array)[at + i] = buffer.get(buffer.position() + i) != 0;
                }
            }
            case INT8, UINT8 -> buffer.get(buffer.position(), (byte[]) array, at, count);
            case INT16 -> buffer.asShortBuffer().get((short[]) array, at, count);
            case INT32 -> buffer.asIntBuffer().get((int[]) array, at, count);
            case INT64 -> buffer.asLongBuffer().get((long[]) array, at, count);
            case FLOAT32 -> buffer.asFloatBuffer().get((float[]) array, at, count);
            case FLOAT64 -> buffer.asDoubleBuffer().get((double[]) array, at, count);
        }
    }

    /** Checks that the buffer has room, and returns the position after the elements. */
    public static int endOf(ByteBuffer buffer, ElementType type, long count) {
        long bytes = count * type.bytes();
        if (bytes > buffer.remaining()) {
            throw new IllegalArgumentException(
                    "The buffer needs " + bytes + " bytes remaining, got " + buffer.remaining());
        }
        return buffer.position() + (int) bytes;
    }
}
