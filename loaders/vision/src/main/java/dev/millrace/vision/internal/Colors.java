package dev.millrace.vision.internal;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Operations on the values of pixels, by torchvision's formulas. */
public final class Colors {
    private static final int HUE_STEPS = 1024;

    private Colors() {}

    /** A function of a value and its channel. The result is clamped. */
    public interface Curve {
        double apply(int value, int channel);
    }

    public static Raster map(Raster pixels, Curve curve) {
        byte[] table = new byte[3 * 256];
        for (int i = 0; i < table.length; i++) {
            table[i] = (byte) Math.max(0, Math.min(255, (int) curve.apply(i % 256, i / 256 % pixels.channels)));
        }
        byte[] from = pixels.packed();
        Raster mapped = Raster.blank(pixels.height, pixels.width, pixels.channels);
        byte[] to = mapped.data;
        int i = 0;
        for (; i < from.length - 2; i += 3) {
            to[i] = table[from[i] & 0xFF];
            to[i + 1] = table[256 + (from[i + 1] & 0xFF)];
            to[i + 2] = table[512 + (from[i + 2] & 0xFF)];
        }
        for (; i < from.length; i++) {
            to[i] = table[from[i] & 0xFF];
        }
        return mapped;
    }

    /** Keeps some bits of each value, and then flips some. Unlike a table, that becomes vector instructions. */
    public static Raster bits(Raster pixels, int kept, int flipped) {
        Raster result = pixels.copy();
        byte[] values = result.data;
        for (int i = 0; i < values.length; i++) {
            values[i] = (byte) ((values[i] & kept) ^ flipped);
        }
        return result;
    }

    public static Raster grey(Raster pixels, int channels) {
        byte[] from = pixels.packed();
        Raster grey = Raster.blank(pixels.height, pixels.width, channels);
        byte[] to = grey.data;
        boolean hasColor = pixels.channels == 3;
        for (int i = 0, area = pixels.height * pixels.width; i < area; i++) {
            byte level = hasColor
                    ? (byte) ((19_595 * (from[3 * i] & 0xFF)
                                    + 38_470 * (from[3 * i + 1] & 0xFF)
                                    + 7471 * (from[3 * i + 2] & 0xFF)
                                    + 0x8000)
                            >> 16)
                    : from[i];
            if (channels == 1) {
                to[i] = level;
            } else {
                to[3 * i] = level;
                to[3 * i + 1] = level;
                to[3 * i + 2] = level;
            }
        }
        return grey;
    }

    public static Raster brightness(Raster pixels, double factor) {
        return map(pixels, (value, channel) -> factor * value);
    }

    public static Raster contrast(Raster pixels, double factor) {
        byte[] grey = grey(pixels, 1).data;
        long sum = 0;
        for (byte level : grey) {
            sum += level & 0xFF;
        }
        double mean = (double) sum / grey.length;
        return map(pixels, (value, channel) -> mean + factor * (value - mean));
    }

    public static Raster saturation(Raster pixels, double factor) {
        return blend(grey(pixels, pixels.channels), pixels, factor);
    }

    /** The outermost pixels stay as they are. */
    public static Raster sharpness(Raster pixels, double factor) {
        Raster blurred = pixels.copy();
        byte[] from = pixels.packed();
        int line = pixels.width * pixels.channels;
        int[] columns = new int[line];
        for (int y = 1; y < pixels.height - 1; y++) {
            blur(from, y * line, pixels.channels, columns, blurred.data);
        }
        return blend(blurred, pixels, factor);
    }

    private static void blur(byte[] from, int start, int step, int[] columns, byte[] to) {
        int line = columns.length;
        for (int i = 0; i < line; i++) {
            columns[i] = (from[start - line + i] & 0xFF) + (from[start + i] & 0xFF) + (from[start + line + i] & 0xFF);
        }
        for (int i = step; i < line - step; i++) {
            to[start + i] = (byte)
                    ((columns[i - step] + columns[i] + columns[i + step] + 4 * (from[start + i] & 0xFF) + 6) / 13);
        }
    }

    /** {@code turn} is a share of the colour circle. */
    public static Raster hue(Raster pixels, double turn) {
        Raster turned = pixels.copy();
        byte[] rgb = turned.data;
        // A pixel's place on the circle is counted in 1,024ths of its chroma, six chromas to the turn, so nothing is
        // divided.
        int shift = (int) Math.round(6 * HUE_STEPS * (turn - Math.floor(turn)));
        for (int i = 0; pixels.channels == 3 && i < rgb.length; i += 3) {
            int red = rgb[i] & 0xFF;
            int green = rgb[i + 1] & 0xFF;
            int blue = rgb[i + 2] & 0xFF;
            int high = Math.max(red, Math.max(green, blue));
            int chroma = high - Math.min(red, Math.min(green, blue));
            int hue = high == red ? green - blue : high == green ? 2 * chroma + blue - red : 4 * chroma + red - green;
            int sextant = HUE_STEPS * chroma;
            int place = around(HUE_STEPS * hue + shift * chroma + sextant, sextant);
            rgb[i] = level(high, around(place + 4 * sextant, sextant), sextant);
            rgb[i + 1] = level(high, around(place + 2 * sextant, sextant), sextant);
            rgb[i + 2] = level(high, place, sextant);
        }
        return turned;
    }

    private static int around(int place, int sextant) {
        return place >= 6 * sextant ? place - 6 * sextant : place;
    }

    private static byte level(int high, int place, int sextant) {
        return (byte) (high
                - (Math.max(0, Math.min(sextant, Math.min(place, 4 * sextant - place))) + HUE_STEPS / 2) / HUE_STEPS);
    }

    public static Raster autoContrast(Raster pixels, double cutoff, int[] ignored) {
        int[] low = new int[pixels.channels];
        int[] high = new int[pixels.channels];
        long[][] histograms = histograms(pixels);
        for (int channel = 0; channel < pixels.channels; channel++) {
            long[] counts = histograms[channel];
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
        long[][] histograms = histograms(pixels);
        for (int channel = 0; channel < pixels.channels; channel++) {
            long[] counts = histograms[channel];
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

    /** Returns each channel's counts. */
    private static long[][] histograms(Raster pixels) {
        int[] counts = new int[3 * 256];
        byte[] values = pixels.packed();
        for (int i = 0; pixels.channels == 1 && i < values.length; i++) {
            counts[values[i] & 0xFF]++;
        }
        for (int i = 0; pixels.channels == 3 && i < values.length; i += 3) {
            counts[values[i] & 0xFF]++;
            counts[256 + (values[i + 1] & 0xFF)]++;
            counts[512 + (values[i + 2] & 0xFF)]++;
        }
        return IntStream.range(0, pixels.channels)
                .mapToObj(channel -> Arrays.stream(counts, 256 * channel, 256 * (channel + 1))
                        .asLongStream()
                        .toArray())
                .toArray(long[][]::new);
    }

    /** Overwrites {@code base}. A factor of 0 gives it, and 1 gives the image. */
    private static Raster blend(Raster base, Raster image, double factor) {
        byte[] values = image.packed();
        byte[] to = base.data;
        // Past 255, every difference reaches the end of the range.
        int fixed = (int) Math.round(Math.min(255, factor) * (1 << 14));
        for (int i = 0; i < values.length; i++) {
            int from = to[i] & 0xFF;
            to[i] = (byte) Raster.clamped(from + ((fixed * ((values[i] & 0xFF) - from)) >> 14));
        }
        return base;
    }
}
