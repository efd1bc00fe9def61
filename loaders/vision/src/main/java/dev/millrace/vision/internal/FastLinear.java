package dev.millrace.vision.internal;

import static dev.millrace.vision.internal.Raster.INTS;

import dev.millrace.vision.Interpolation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.function.ObjIntConsumer;

/**
 * Linear resizing of RGB by moderate factors, which is most of what training does. Both passes blend whole lines of ints, four
 * bytes to each, in loops that the JIT compiler turns into vector instructions. With weights of 8 bits, two sums fit in an int.
 */
final class FastLinear {
    private static final int MOST_SHRINKING = 4;
    private static final int LANES = 0x00FF00FF;
    private static final int HALVES = 0x00800080;

    private FastLinear() {}

    static boolean suits(Raster pixels, int height, int width) {
        return pixels.channels == 3
                && pixels.height <= MOST_SHRINKING * height
                && pixels.width <= MOST_SHRINKING * width
                && (long) height * pixels.width <= Raster.MAX_PIXELS;
    }

    static Raster resize(Raster from, int height, int width) {
        int words = 3 * from.width / Integer.BYTES + 1;
        byte[] row = new byte[words * Integer.BYTES];
        byte[] rows = new byte[height * row.length];
        IntBuffer rowAsInts = asInts(row);
        IntBuffer rowsAsInts = asInts(rows);
        blend(
                Taps.of(from.height, height, Interpolation.LINEAR, 8),
                words,
                (line, y) -> {
                    System.arraycopy(from.data, from.at(y, 0), row, 0, 3 * from.width);
                    rowAsInts.get(0, line);
                },
                (line, y) -> rowsAsInts.put(y * words, line));

        Raster to = Raster.blank(height, width, 3);
        blend(
                Taps.of(from.width, width, Interpolation.LINEAR, 8),
                height,
                (line, x) -> readColumn(rows, 3 * x, row.length, line),
                (line, x) -> writeColumn(line, to.data, 3 * x, 3 * width));
        return to;
    }

    private static void blend(Taps taps, int length, ObjIntConsumer<int[]> read, ObjIntConsumer<int[]> write) {
        int count = taps.count();
        int[][] recent = new int[count][length];
        int[] even = new int[length];
        int[] odd = new int[length];
        for (int i = 0, unread = 0; i < taps.starts().length; i++) {
            int start = taps.starts()[i];
            for (unread = Math.max(unread, start); unread < start + count; unread++) {
                read.accept(recent[unread % count], unread);
            }
            begin(recent[start % count], taps.weights()[i * count], even, odd);
            for (int k = 1; k < count; k++) {
                if (taps.weights()[i * count + k] != 0) {
                    add(recent[(start + k) % count], taps.weights()[i * count + k], even, odd);
                }
            }
            join(even, odd);
            write.accept(even, i);
        }
    }

    private static void begin(int[] line, int weight, int[] even, int[] odd) {
        for (int i = 0; i < line.length; i++) {
            even[i] = HALVES + weight * (line[i] & LANES);
            odd[i] = HALVES + weight * ((line[i] >>> 8) & LANES);
        }
    }

    private static void add(int[] line, int weight, int[] even, int[] odd) {
        for (int i = 0; i < line.length; i++) {
            even[i] += weight * (line[i] & LANES);
            odd[i] += weight * ((line[i] >>> 8) & LANES);
        }
    }

    private static void join(int[] even, int[] odd) {
        for (int i = 0; i < even.length; i++) {
            even[i] = ((even[i] >>> 8) & LANES) | (odd[i] & ~LANES);
        }
    }

    private static void readColumn(byte[] bytes, int first, int stride, int[] line) {
        for (int y = 0; y < line.length; y++) {
            line[y] = (int) INTS.get(bytes, first + y * stride);
        }
    }

    /** The fourth byte lands on the next column, which is written later. The last column has no such room. */
    private static void writeColumn(int[] line, byte[] bytes, int first, int stride) {
        if (first + 3 < stride) {
            for (int y = 0; y < line.length; y++) {
                INTS.set(bytes, first + y * stride, line[y]);
            }
        } else {
            for (int i = 0; i < 3 * line.length; i++) {
                bytes[first + i / 3 * stride + i % 3] = (byte) (line[i / 3] >> (8 * (i % 3)));
            }
        }
    }

    private static IntBuffer asInts(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
    }
}
