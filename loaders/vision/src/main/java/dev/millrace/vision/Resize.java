package dev.millrace.vision;

import dev.millrace.vision.internal.Area;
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
        return Geometry.frame(sample, this::frame, interpolation);
    }

    private Geometry.Frame frame(int rows, int columns) {
        int shorter = Math.min(rows, columns);
        long height = keepsShape ? (long) size[0] * rows / shorter : size[0];
        long width = keepsShape ? (long) size[0] * columns / shorter : size[1];
        Raster.checkSize(height, width);
        return new Geometry.Frame(new Area(0, 0, rows, columns), (int) height, (int) width);
    }
}
