package dev.millrace.vision.internal;

import static dev.millrace.vision.internal.Raster.INTS;

import dev.millrace.vision.Interpolation;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.function.ObjIntConsumer;
import java.util.stream.IntStream;

/** Resizes as Pillow and torchvision do. OpenCV's linear and cubic do not antialias, and its area is another filter. */
public final class Resampler {
    /** With more, weights of 8 bits would be too coarse. */
    private static final int MOST_COARSE_TAPS = 8;

    private Resampler() {}

    public static Raster resize(Raster pixels, int height, int width, Interpolation interpolation) {
        Raster.checkSize(height, width);
        if (height == pixels.height && width == pixels.width) {
            return pixels;
        }
        if (interpolation == Interpolation.NEAREST) {
            return pixels.pick(nearest(pixels.height, height), nearest(pixels.width, width), Geometry.BLACK);
        }
        return resize(pixels, Axis.whole(pixels.height, height), Axis.whole(pixels.width, width), interpolation);
    }

    static Raster resize(Raster from, Axis down, Axis across, Interpolation interpolation) {
        // Growing taller first could need far more memory than either image.
        if ((long) down.to() * from.width > Raster.MAX_PIXELS) {
            Raster narrow = resize(from, Axis.whole(from.height, from.height), across, interpolation);
            return resize(narrow, down, Axis.whole(narrow.width, narrow.width), interpolation);
        }
        int channels = from.channels;
        int words = channels * (from.width - 1) / Integer.BYTES + 2;
        byte[] row = new byte[words * Integer.BYTES];
        byte[] rows = new byte[Math.multiplyExact(down.to(), row.length)];
        IntBuffer rowAsInts = asInts(row);
        IntBuffer rowsAsInts = asInts(rows);
        blend(
                down,
                interpolation,
                channels,
                words,
                (line, y) -> {
                    System.arraycopy(from.data, from.at(y, 0), row, 0, channels * from.width);
                    rowAsInts.get(0, line);
                },
                (line, y) -> rowsAsInts.put(y * words, line));
        Raster to = Raster.blank(down.to(), across.to(), channels);
        blend(
                across,
                interpolation,
                channels,
                to.height,
                (line, x) -> readColumn(rows, channels * x, row.length, line),
                (line, x) -> writeColumn(line, to, x));
        return to;
    }

    private static int[] nearest(int from, int to) {
        return IntStream.range(0, to)
                .map(i -> (int) ((2L * i + 1) * from / (2L * to)))
                .toArray();
    }

    /** Each line is read once, and kept while it is within the filter's reach. */
    private static void blend(
            Axis axis,
            Interpolation interpolation,
            int channels,
            int length,
            ObjIntConsumer<int[]> read,
            ObjIntConsumer<int[]> write) {
        boolean isCoarse =
                channels == 3 && interpolation == Interpolation.LINEAR && 2 * axis.scale() <= MOST_COARSE_TAPS;
        Taps taps = Taps.of(axis, interpolation, isCoarse ? Blend.Coarse.BITS : Blend.Fine.BITS);
        Blend sum = isCoarse ? new Blend.Coarse(length) : new Blend.Fine(length);
        int count = taps.count();
        int[][] recent = new int[count][length];
        for (int i = 0, unread = 0; i < axis.to(); i++) {
            int start = taps.starts()[i];
            for (unread = Math.max(unread, start); unread < start + count; unread++) {
                read.accept(recent[unread % count], unread);
            }
            sum.begin(recent[start % count], taps.weights()[i * count]);
            for (int k = 1; k < count; k++) {
                if (taps.weights()[i * count + k] != 0) {
                    sum.add(recent[(start + k) % count], taps.weights()[i * count + k]);
                }
            }
            write.accept(sum.result(), i);
        }
    }

    private static void readColumn(byte[] bytes, int first, int stride, int[] line) {
        for (int y = 0; y < line.length; y++) {
            line[y] = (int) INTS.get(bytes, first + y * stride);
        }
    }

    /** The spare bytes land on the next columns, which are written later. The last have no such room. */
    private static void writeColumn(int[] line, Raster to, int x) {
        byte[] bytes = to.data;
        int first = x * to.channels;
        int stride = to.width * to.channels;
        if (first + Integer.BYTES <= stride) {
            for (int y = 0; y < line.length; y++) {
                INTS.set(bytes, first + y * stride, line[y]);
            }
        } else {
            for (int channel = 0; channel < to.channels; channel++) {
                for (int y = 0; y < line.length; y++) {
                    bytes[first + y * stride + channel] = (byte) (line[y] >> (Byte.SIZE * channel));
                }
            }
        }
    }

    private static IntBuffer asInts(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
    }
}
