package dev.millrace.vision.internal;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Tensor;
import dev.millrace.vision.Image;
import dev.millrace.vision.Sample;
import java.nio.FloatBuffer;
import org.jspecify.annotations.Nullable;

/**
 * An image of float32. While it is only a function of each byte, it is kept as those bytes and a table for each channel, so
 * that scaling, normalising and reordering take one pass together.
 */
public final class Floats implements Image {
    final int height;
    final int width;
    final int channels;
    final boolean planar;
    private final @Nullable Raster source;
    /** The values, or with a source, each channel's value for each byte. */
    private final float[] numbers;

    /** A function of a value and its channel. */
    public interface Formula {
        float apply(float value, int channel);
    }

    private Floats(int height, int width, int channels, boolean planar, @Nullable Raster source, float[] numbers) {
        this.height = height;
        this.width = width;
        this.channels = channels;
        this.planar = planar;
        this.source = source;
        this.numbers = numbers;
    }

    public static Floats of(Sample sample) {
        if (sample.image() instanceof Floats floats) {
            return floats;
        }
        Raster pixels = sample.image() instanceof Planes planes ? planes.pixels() : Raster.of(sample);
        float[] table = new float[256 * pixels.channels];
        for (int i = 0; i < table.length; i++) {
            table[i] = (float) (i % 256);
        }
        return new Floats(
                pixels.height, pixels.width, pixels.channels, sample.image() instanceof Planes, pixels, table);
    }

    public Floats map(Formula formula) {
        float[] mapped = new float[numbers.length];
        int run = source != null ? 256 : planar ? height * width : 1;
        for (int i = 0; i < mapped.length; i++) {
            mapped[i] = formula.apply(numbers[i], i / run % channels);
        }
        return new Floats(height, width, channels, planar, source, mapped);
    }

    public Floats toPlanes() {
        if (planar) {
            throw new DataException("the image is in the order channels, height, width already");
        }
        float[] reordered = source != null ? numbers : new float[numbers.length];
        for (int i = 0; source == null && i < numbers.length; i++) {
            reordered[i % channels * height * width + i / channels] = numbers[i];
        }
        return new Floats(height, width, channels, true, source, reordered);
    }

    Floats withValues(float[] values) {
        return new Floats(height, width, channels, planar, null, values);
    }

    int at(int y, int x, int channel) {
        return planar ? (channel * height + y) * width + x : (y * width + x) * channels + channel;
    }

    /** The array may be this image's own. */
    float[] values() {
        if (source == null) {
            return numbers;
        }
        float[] values = new float[height * width * channels];
        write(source, FloatBuffer.wrap(values));
        return values;
    }

    private void write(Raster pixels, FloatBuffer out) {
        float[] line = new float[width * channels];
        for (int y = 0; y < height; y++) {
            if (planar && channels == 3) {
                spread(pixels.data, pixels.at(y, 0), line, width, numbers);
                for (int channel = 0; channel < 3; channel++) {
                    out.put((channel * height + y) * width, line, channel * width, width);
                }
            } else {
                for (int i = 0; i < line.length; i++) {
                    line[i] = numbers[i % channels * 256 + (pixels.data[pixels.at(y, 0) + i] & 0xFF)];
                }
                out.put(y * line.length, line);
            }
        }
    }

    private static void spread(byte[] bytes, int from, float[] line, int width, float[] table) {
        for (int x = 0; x < width; x++) {
            line[x] = table[bytes[from + 3 * x] & 0xFF];
            line[width + x] = table[256 + (bytes[from + 3 * x + 1] & 0xFF)];
            line[2 * width + x] = table[512 + (bytes[from + 3 * x + 2] & 0xFF)];
        }
    }

    @Override
    public Tensor toTensor() {
        int[] shape = planar ? new int[] {channels, height, width} : new int[] {height, width, channels};
        if (source == null) {
            return Tensor.of(numbers, shape);
        }
        // Not a view, which would keep the whole image that it was cut from.
        Raster own = Raster.of(source.toTensor());
        Floats compact = new Floats(height, width, channels, planar, own, numbers);
        return Tensor.computed(out -> compact.write(own, out), shape);
    }
}
