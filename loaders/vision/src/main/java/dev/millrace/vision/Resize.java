package dev.millrace.vision;

import dev.millrace.vision.internal.Geometry;
import dev.millrace.vision.internal.Raster;
import java.util.random.RandomGenerator;

/** See {@link Images#resize}. */
public final class Resize extends Configurable<Resize> {
    private final int[] size;
    private final boolean keepsShape;
    private Interpolation interpolation = Interpolation.LINEAR;

    Resize(String name, int[] size) {
        super(name);
        this.size = rules.size(size);
        keepsShape = size.length == 1;
    }

    /** The default is linear. */
    public Resize interpolation(Interpolation kind) {
        return with(copy -> copy.interpolation = kind);
    }

    @Override
    public Sample apply(Sample sample, RandomGenerator random) {
        Sample decoded = sample.with(sample.pixels());
        Raster pixels = Raster.of(decoded);
        int shorter = Math.min(pixels.height, pixels.width);
        long height = keepsShape ? (long) size[0] * pixels.height / shorter : size[0];
        long width = keepsShape ? (long) size[0] * pixels.width / shorter : size[1];
        Raster.checkSize(height, width);
        return Geometry.resize(decoded, (int) height, (int) width, interpolation);
    }
}
