package dev.millrace.vision.internal;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Operations on the values of pixels, by torchvision's formulas. */
public final class Colors {
    private Colors() {}

    /** A function of a value and its channel. The result is clamped. */
    public interface Curve {
        double apply(int value, int channel);
    }

    public static Raster map(Raster pixels, Curve curve) {
        Raster mapped = pixels.copy();
        byte[] table = new byte[256];
        for (int channel = 0; channel < pixels.channels; channel++) {
            for (int value = 0; value < 256; value++) {
                table[value] = clamp(curve.apply(value, channel));
            }
            for (int i = channel; i < mapped.data.length; i += pixels.channels) {
                mapped.data[i] = table[mapped.data[i] & 0xFF];
            }
        }
        return mapped;
    }

    public static Raster grey(Raster pixels, int channels) {
        byte[] from = pixels.packed();
        Raster grey = Raster.blank(pixels.height, pixels.width, channels);
        for (int i = 0; i < grey.data.length; i++) {
            int at = i / channels * pixels.channels;
            grey.data[i] = pixels.channels == 1
                    ? from[at]
                    : (byte) ((19_595 * (from[at] & 0xFF)
                                    + 38_470 * (from[at + 1] & 0xFF)
                                    + 7471 * (from[at + 2] & 0xFF)
                                    + 0x8000)
                            >> 16);
        }
        return grey;
    }

    public static Raster brightness(Raster pixels, double factor) {
        return map(pixels, (value, channel) -> factor * value);
    }

    public static Raster contrast(Raster pixels, double factor) {
        byte[] grey = grey(pixels, 1).data;
        double mean = IntStream.range(0, grey.length)
                .map(i -> grey[i] & 0xFF)
                .average()
                .orElseThrow();
        return map(pixels, (value, channel) -> mean + factor * (value - mean));
    }

    public static Raster saturation(Raster pixels, double factor) {
        return blend(grey(pixels, pixels.channels), pixels, factor);
    }

    /** The outermost pixels stay as they are. */
    public static Raster sharpness(Raster pixels, double factor) {
        Raster blurred = pixels.copy();
        byte[] from = pixels.packed();
        int step = pixels.channels;
        int line = pixels.width * step;
        for (int y = 1; y < pixels.height - 1; y++) {
            for (int i = y * line + step; i < (y + 1) * line - step; i++) {
                int sum = 4 * (from[i] & 0xFF);
                for (int at = i - line; at <= i + line; at += line) {
                    sum += (from[at - step] & 0xFF) + (from[at] & 0xFF) + (from[at + step] & 0xFF);
                }
                blurred.data[i] = (byte) ((sum + 6) / 13);
            }
        }
        return blend(blurred, pixels, factor);
    }

    /** {@code turn} is a share of the colour circle. */
    public static Raster hue(Raster pixels, double turn) {
        Raster turned = pixels.copy();
        byte[] rgb = turned.data;
        for (int i = 0; pixels.channels == 3 && i < rgb.length; i += 3) {
            int red = rgb[i] & 0xFF;
            int green = rgb[i + 1] & 0xFF;
            int blue = rgb[i + 2] & 0xFF;
            int high = Math.max(red, Math.max(green, blue));
            double chroma = high - Math.min(red, Math.min(green, blue));
            double sextant = 6
                    + 6 * turn
                    + (high == red
                            ? (green - blue) / chroma
                            : high == green ? 2 + (blue - red) / chroma : 4 + (red - green) / chroma);
            for (int channel = 0; chroma > 0 && channel < 3; channel++) {
                double k = 5 - 2 * channel + sextant;
                k -= 6 * Math.floor(k / 6);
                rgb[i + channel] = clamp(high + 0.5 - chroma * Math.max(0, Math.min(1, Math.min(k, 4 - k))));
            }
        }
        return turned;
    }

    public static Raster autoContrast(Raster pixels, double cutoff, int[] ignored) {
        int[] low = new int[pixels.channels];
        int[] high = new int[pixels.channels];
        for (int channel = 0; channel < pixels.channels; channel++) {
            long[] counts = histogram(pixels, channel);
            Arrays.stream(ignored).forEach(value -> counts[value] = 0);
            Arrays.parallelPrefix(counts, Long::sum);
            long cut = (long) (counts[255] * cutoff / 100);
            low[channel] =
                    (int) Arrays.stream(counts).filter(upTo -> upTo <= cut).count();
            high[channel] = (int) Arrays.stream(counts)
                    .filter(upTo -> upTo < counts[255] - cut)
                    .count();
        }
        return map(
                pixels,
                (value, channel) -> high[channel] <= low[channel]
                        ? value
                        : 255.0 * (value - low[channel]) / (high[channel] - low[channel]));
    }

    public static Raster equalize(Raster pixels) {
        long[][] tables = new long[pixels.channels][256];
        for (int channel = 0; channel < pixels.channels; channel++) {
            long[] counts = histogram(pixels, channel);
            long brightest = Arrays.stream(counts).filter(count -> count > 0).reduce(0, (earlier, later) -> later);
            long step = ((long) pixels.height * pixels.width - brightest) / 255;
            long below = 0;
            for (int value = 0; value < 256; value++) {
                tables[channel][value] = step == 0 ? value : (below + step / 2) / step;
                below += counts[value];
            }
        }
        return map(pixels, (value, channel) -> (double) tables[channel][value]);
    }

    private static long[] histogram(Raster pixels, int channel) {
        long[] counts = new long[256];
        byte[] values = pixels.packed();
        for (int i = channel; i < values.length; i += pixels.channels) {
            counts[values[i] & 0xFF]++;
        }
        return counts;
    }

    /** Overwrites {@code base}. A factor of 0 gives it, and 1 gives the image. */
    private static Raster blend(Raster base, Raster image, double factor) {
        byte[] values = image.packed();
        for (int i = 0; i < values.length; i++) {
            int from = base.data[i] & 0xFF;
            base.data[i] = clamp(from + factor * ((values[i] & 0xFF) - from));
        }
        return base;
    }

    private static byte clamp(double value) {
        return (byte) Math.max(0, Math.min(255, (int) value));
    }
}
