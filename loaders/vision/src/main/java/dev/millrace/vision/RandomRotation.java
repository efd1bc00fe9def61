package dev.millrace.vision;

import dev.millrace.vision.internal.Geometry;
import dev.millrace.vision.internal.Raster;
import dev.millrace.vision.internal.Rules;
import java.util.random.RandomGenerator;

/** See {@link Images#randomRotation}. */
public final class RandomRotation extends Configurable<RandomRotation> {
    private final Rules.Range degrees;
    private Interpolation interpolation = Interpolation.NEAREST;
    private boolean expand;
    private double[] center = {};
    private int[] fill = Geometry.BLACK;

    RandomRotation(double min, double max) {
        super("randomRotation");
        degrees = rules.range("degrees", min, max, -Rules.ANY, Rules.ANY);
    }

    /** The default is nearest. */
    public RandomRotation interpolation(Interpolation kind) {
        return with(copy -> copy.interpolation = kind);
    }

    /** Makes the result large enough for the whole image, so that the centre does not matter. */
    public RandomRotation expand() {
        return with(copy -> copy.expand = true);
    }

    /** Turns about this point, in pixels, and not about the middle. */
    public RandomRotation center(double x, double y) {
        return with(copy -> copy.center = new double[] {
            rules.within("center", x, -Rules.ANY, Rules.ANY), rules.within("center", y, -Rules.ANY, Rules.ANY)
        });
    }

    public RandomRotation fill(int... values) {
        return with(copy -> copy.fill = rules.fill(values));
    }

    @Override
    public Sample apply(Sample sample, RandomGenerator random) {
        Sample decoded = sample.with(sample.pixels());
        int height = Raster.of(decoded).height;
        int width = Raster.of(decoded).width;
        double[] about = expand || center.length == 0 ? new double[] {width / 2.0, height / 2.0} : center;
        double angle = degrees.draw(random);
        double[] matrix = Geometry.affine(about[0], about[1], -angle, 1, 0, 0);
        if (!expand) {
            return Geometry.warp(decoded, matrix, height, width, interpolation, fill);
        }
        Box all = Geometry.bounds(new Box(0, 0, width, height), matrix);
        int newHeight = angle % 90 == 0
                ? Math.round(all.bottom() - all.top())
                : (int) (Math.ceil(all.bottom()) - Math.floor(all.top()));
        int newWidth = angle % 90 == 0
                ? Math.round(all.right() - all.left())
                : (int) (Math.ceil(all.right()) - Math.floor(all.left()));
        return Geometry.warp(
                decoded,
                Geometry.product(
                        Geometry.scaleAndShift(1, 1, (newWidth - width) / 2.0, (newHeight - height) / 2.0), matrix),
                newHeight,
                newWidth,
                interpolation,
                fill);
    }
}
