package dev.millrace.vision;

import dev.millrace.vision.internal.Geometry;
import dev.millrace.vision.internal.OpenCv;
import dev.millrace.vision.internal.Raster;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;

/** See {@link Images#randomPerspective}. */
public final class RandomPerspective extends Configurable<RandomPerspective> {
    private final double distortion;
    private final double probability;
    private Interpolation interpolation = Interpolation.LINEAR;

    RandomPerspective(double distortion, double probability) {
        super("randomPerspective");
        this.distortion = rules.within("distortion", distortion, 0, 1);
        this.probability = rules.probability(probability);
    }

    /** The default is linear. */
    public RandomPerspective interpolation(Interpolation kind) {
        return with(copy -> copy.interpolation = kind);
    }

    @Override
    public Sample apply(Sample sample, RandomGenerator random) {
        Sample decoded = sample.with(sample.pixels());
        int[] size = {Raster.of(decoded).width, Raster.of(decoded).height};
        if (random.nextDouble() >= probability || size[0] < 2 || size[1] < 2) {
            return decoded;
        }
        float[] corners = {0, 0, size[0] - 1, 0, size[0] - 1, size[1] - 1, 0, size[1] - 1};
        float[] moved = corners.clone();
        // Corners that cross or line up have no sound projection, so those are drawn again.
        do {
            for (int i = 0; i < moved.length; i++) {
                int inwards = random.nextInt((int) (distortion * Math.floorDiv(size[i % 2], 2)) + 1);
                moved[i] = corners[i] + (float) (corners[i] == 0 ? inwards : -inwards);
            }
        } while (!isConvex(moved));
        return Geometry.warp(
                decoded, OpenCv.perspective(corners, moved), size[1], size[0], interpolation, Geometry.BLACK);
    }

    private static boolean isConvex(float[] p) {
        return IntStream.of(0, 2, 4, 6)
                .allMatch(i -> (p[(i + 2) % 8] - p[i]) * (p[(i + 5) % 8] - p[i + 1])
                        > (p[(i + 3) % 8] - p[i + 1]) * (p[(i + 4) % 8] - p[i]));
    }
}
