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
        byte[] out = picked.data;
        int to = 0;
        for (int row : rows) {
            for (int column : columns) {
                if (row < 0 || column < 0) {
                    for (int channel = 0; channel < channels; channel++) {
                        out[to + channel] = (byte) fill[channel % fill.length];
                    }
                } else {
                    int from = at(row, column);
                    out[to] = data[from];
                    if (channels == 3) {
                        out[to + 1] = data[from + 1];
                        out[to + 2] = data[from + 2];
                    }
                }
                to += channels;
            }
        }
        return picked;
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
