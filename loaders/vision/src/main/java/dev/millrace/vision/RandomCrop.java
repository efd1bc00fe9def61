package dev.millrace.vision;

import dev.millrace.vision.internal.Geometry;
import dev.millrace.vision.internal.Raster;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** See {@link Images#randomCrop}. */
public final class RandomCrop extends Configurable<RandomCrop> {
    private final int[] size;
    private int[] padding = new int[4];
    private boolean padIfNeeded;
    private int[] fill = Geometry.BLACK;
    private Border border = Border.CONSTANT;

    RandomCrop(int[] size) {
        super("randomCrop");
        this.size = rules.size(size);
    }

    /** Pads first, as {@link Images#pad} does. */
    public RandomCrop padding(int... pixels) {
        return with(copy -> copy.padding = rules.padding(pixels));
    }

    /** Pads an image that is too small, which is otherwise an error. */
    public RandomCrop padIfNeeded() {
        return with(copy -> copy.padIfNeeded = true);
    }

    public RandomCrop fill(int... values) {
        return with(copy -> copy.fill = rules.fill(values));
    }

    public RandomCrop border(Border kind) {
        return with(copy -> copy.border = kind);
    }

    @Override
    public Sample apply(Sample sample, RandomGenerator random) {
        Sample decoded = sample.with(sample.pixels());
        int[] lacking = {
            size[1] - Raster.of(decoded).width - padding[0] - padding[2],
            size[0] - Raster.of(decoded).height - padding[1] - padding[3]
        };
        Sample padded = Geometry.pad(
                decoded,
                IntStream.range(0, 4)
                        .map(side -> padding[side] + (padIfNeeded ? Math.max(0, lacking[side % 2]) : 0))
                        .toArray(),
                border,
                fill);
        Raster pixels = Raster.of(padded);
        Geometry.requireRoom(pixels, size[0], size[1]);
        return Geometry.crop(
                padded,
                random.nextInt(pixels.height - size[0] + 1),
                random.nextInt(pixels.width - size[1] + 1),
                size[0],
                size[1]);
    }
}
