package dev.millrace.vision.internal;

import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.vision.Pixels;
import dev.millrace.vision.Sample;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;

/** Raster as bytes, which may be a view of a larger image. */
public final class Raster implements Pixels {

    /** Reads or writes four bytes at once, the first as the lowest. */
    static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    public final int height;
    public final int width;
    public final int channels;
    public final byte[] data;
    private final int offset;
    private final int stride;

    private Raster(int height, int width, int channels, byte[] data, int offset, int stride) {
        this.height = height;
        this.width = width;
        this.channels = channels;
        this.data = data;
        this.offset = offset;
        this.stride = stride;
    }

    /** Returns a black image, for its maker to fill. */
    public static Raster blank(long height, long width, int channels) {
        checkSize(height, width);
        return new Raster(
                (int) height,
                (int) width,
                channels,
                new byte[(int) (height * width * channels)],
                0,
                (int) width * channels);
    }

    public static void checkSize(long height, long width) {
        if (height < 1 || width < 1 || height > MAX_PIXELS / width) {
            throw new DataException(
                    "an image must have from 1 to " + MAX_PIXELS + " pixels, got " + height + " by " + width);
        }
    }

    @Override
    public int height() {
        return height;
    }

    @Override
    public int width() {
        return width;
    }

    @Override
    public int channels() {
        return channels;
    }

    @Override
    public int get(int y, int x, int channel) {
        return data[
                        at(Objects.checkIndex(y, height), Objects.checkIndex(x, width))
                                + Objects.checkIndex(channel, channels)]
                & 0xFF;
    }

    @Override
    public Tensor toTensor() {
        return Tensor.uint8(packed(), height, width, channels);
    }

    int at(int y, int x) {
        return offset + y * stride + x * channels;
    }

    public Raster crop(int top, int left, int newHeight, int newWidth) {
        return new Raster(newHeight, newWidth, channels, data, at(top, left), stride);
    }

    /** Returns the values with nothing between rows. The array may be this image's own. */
    public byte[] packed() {
        return data.length == height * width * channels ? data : copy().data;
    }

    Raster copy() {
        Raster copy = blank(height, width, channels);
        copy.paste(this, 0, 0);
        return copy;
    }

    public void paste(Raster part, int top, int left) {
        for (int y = 0; y < part.height; y++) {
            System.arraycopy(part.data, part.at(y, 0), data, at(top + y, left), part.width * channels);
        }
    }

    /** Returns an image whose pixel (y, x) is this one's {@code (rows[y], columns[x])}, or the fill where either is negative. */
    public Raster pick(int[] rows, int[] columns, int[] fill) {
        Raster picked = blank(rows.length, columns.length, channels);
        byte[] filler = new byte[channels];
        IntStream.range(0, channels).forEach(channel -> filler[channel] = (byte) fill[channel % fill.length]);
        // How many neighbouring pixels begin at each column.
        int[] runs = new int[columns.length];
        for (int x = runs.length - 1; x >= 0; x--) {
            runs[x] = x + 1 < runs.length && columns[x + 1] == columns[x] + 1 ? runs[x + 1] + 1 : 1;
        }
        boolean isScattered = channels == 3
                && Arrays.stream(columns).allMatch(column -> column >= 0)
                && Arrays.stream(runs).allMatch(run -> run < 16);
        for (int y = 0; y < rows.length; y++) {
            if (isScattered && rows[y] >= 0) {
                pickPixels(at(rows[y], 0), columns, picked.data, picked.at(y, 0));
            } else {
                pickRow(rows[y], columns, runs, filler, picked.data, picked.at(y, 0));
            }
        }
        return picked;
    }

    private void pickPixels(int row, int[] columns, byte[] out, int start) {
        for (int x = 0; x < columns.length; x++) {
            int from = row + 3 * columns[x];
            out[start + 3 * x] = data[from];
            out[start + 3 * x + 1] = data[from + 1];
            out[start + 3 * x + 2] = data[from + 2];
        }
    }

    private void pickRow(int row, int[] columns, int[] runs, byte[] filler, byte[] out, int start) {
        for (int x = 0, to = start; x < columns.length; ) {
            boolean isInside = row >= 0 && columns[x] >= 0;
            byte[] source = isInside ? data : filler;
            int from = isInside ? at(row, columns[x]) : 0;
            int count = isInside ? runs[x] : 1;
            if (count > 1) {
                System.arraycopy(source, from, out, to, count * channels);
            } else {
                out[to] = source[from];
                if (channels == 3) {
                    out[to + 1] = source[from + 1];
                    out[to + 2] = source[from + 2];
                }
            }
            x += count;
            to += count * channels;
        }
    }

    /** Returns the nearest value from 0 to 255. With no branch, a loop over it can become vector instructions. */
    static int clamped(int value) {
        return ((value & ~(value >> 31)) | ((255 - value) >> 31)) & 0xFF;
    }

    public static Raster of(Tensor tensor) {
        int[] shape = tensor.shape();
        int channels = shape.length == 2 ? 1 : shape.length == 3 ? shape[2] : 0;
        if (tensor.element() != ElementType.UINT8 || (channels != 1 && channels != 3) || tensor.size() == 0) {
            throw new DataException(
                    "an image must be uint8 [height, width, 1 or 3], got " + tensor.element() + Arrays.toString(shape));
        }
        return new Raster(shape[0], shape[1], channels, ((byte[]) tensor.array()), 0, shape[1] * channels);
    }

    public static Raster of(Sample sample) {
        return of(sample.pixels());
    }

    public static Raster of(Pixels pixels) {
        return pixels instanceof Raster raster ? raster : of(pixels.toTensor());
    }
}
