package dev.millrace.vision.internal;

import dev.millrace.vision.Image;
import dev.millrace.vision.Sample;
import java.util.function.IntToDoubleFunction;

/** An image of bytes or floats that may be painted on. */
public record Canvas(Image image, int height, int width, int channels, Brush brush) {
    interface Brush {
        void set(int y, int x, int channel, double value);
    }

    public static Canvas of(Sample sample, boolean inPlace) {
        if (sample.image() instanceof Floats floats) {
            float[] values = inPlace ? floats.values() : floats.values().clone();
            return new Canvas(
                    floats.withValues(values),
                    floats.height,
                    floats.width,
                    floats.channels,
                    (y, x, channel, value) -> values[floats.at(y, x, channel)] = (float) value);
        }
        Raster pixels = inPlace ? Raster.of(sample) : Raster.of(sample).copy();
        return new Canvas(
                pixels,
                pixels.height,
                pixels.width,
                pixels.channels,
                (y, x, channel, value) -> pixels.data[pixels.at(y, x) + channel] = (byte) Math.round(value));
    }

    /** Paints as much of a rectangle as is inside. */
    public void paint(int top, int left, int rows, int columns, IntToDoubleFunction valueOfChannel) {
        for (int y = Math.max(0, top); y < Math.min(height, (long) top + rows); y++) {
            for (int x = Math.max(0, left); x < Math.min(width, (long) left + columns); x++) {
                for (int channel = 0; channel < channels; channel++) {
                    brush.set(y, x, channel, valueOfChannel.applyAsDouble(channel));
                }
            }
        }
    }
}
