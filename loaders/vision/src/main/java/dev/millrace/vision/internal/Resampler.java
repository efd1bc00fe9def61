package dev.millrace.vision.internal;

import dev.millrace.vision.Interpolation;
import java.util.stream.IntStream;

/** Resizes as Pillow and torchvision do. OpenCV's linear and cubic do not antialias, and its area is another filter. */
public final class Resampler {
    private static final int BITS = 20;

    private Resampler() {}

    public static Raster resize(Raster pixels, int height, int width, Interpolation interpolation) {
        Raster.checkSize(height, width);
        if (height == pixels.height && width == pixels.width) {
            return pixels;
        }
        if (interpolation == Interpolation.NEAREST) {
            return pixels.pick(nearest(pixels.height, height), nearest(pixels.width, width), Geometry.BLACK);
        }
        if (interpolation == Interpolation.LINEAR && FastLinear.suits(pixels, height, width)) {
            return FastLinear.resize(pixels, height, width);
        }
        return down(
                across(pixels, Taps.of(pixels.width, width, interpolation, BITS)),
                Taps.of(pixels.height, height, interpolation, BITS));
    }

    private static int[] nearest(int from, int to) {
        return IntStream.range(0, to)
                .map(i -> (int) ((2L * i + 1) * from / (2L * to)))
                .toArray();
    }

    private static Raster across(Raster from, Taps taps) {
        Raster to = Raster.blank(from.height, taps.starts().length, from.channels);
        for (int y = 0, at = 0; y < to.height; y++) {
            for (int x = 0; x < to.width; x++) {
                for (int channel = 0; channel < to.channels; channel++) {
                    to.data[at++] = sum(from.data, from.at(y, taps.starts()[x]) + channel, from.channels, taps, x);
                }
            }
        }
        return to;
    }

    private static Raster down(Raster from, Taps taps) {
        Raster to = Raster.blank(taps.starts().length, from.width, from.channels);
        int line = to.width * to.channels;
        for (int y = 0; y < to.height; y++) {
            for (int i = 0; i < line; i++) {
                to.data[y * line + i] = sum(from.data, taps.starts()[y] * line + i, line, taps, y);
            }
        }
        return to;
    }

    private static byte sum(byte[] data, int first, int step, Taps taps, int pixel) {
        int sum = 1 << (BITS - 1);
        for (int k = 0; k < taps.count(); k++) {
            sum += taps.weights()[pixel * taps.count() + k] * (data[first + k * step] & 0xFF);
        }
        return (byte) Math.max(0, Math.min(255, sum >> BITS));
    }
}
