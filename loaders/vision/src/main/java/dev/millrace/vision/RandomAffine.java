package dev.millrace.vision;

import dev.millrace.vision.internal.Geometry;
import dev.millrace.vision.internal.Raster;
import dev.millrace.vision.internal.Rules;
import java.util.random.RandomGenerator;

/** See {@link Images#randomAffine}. */
public final class RandomAffine extends Configurable<RandomAffine> {
    private static final Rules.Range NONE = new Rules.Range(0, 0);

    private final Rules.Range degrees;
    private Rules.Range shiftX = NONE;
    private Rules.Range shiftY = NONE;
    private Rules.Range scale = new Rules.Range(1, 1);
    private Rules.Range shearX = NONE;
    private Rules.Range shearY = NONE;
    private Interpolation interpolation = Interpolation.NEAREST;
    private int[] fill = Geometry.BLACK;

    RandomAffine(double min, double max) {
        super("randomAffine");
        degrees = rules.range("degrees", min, max, -Rules.ANY, Rules.ANY);
    }

    /** Shifts sideways by a share of the width in this range, rounded to whole pixels. */
    public RandomAffine translate(double minX, double maxX) {
        return translate(minX, maxX, 0, 0);
    }

    public RandomAffine translate(double minX, double maxX, double minY, double maxY) {
        return with(copy -> {
            copy.shiftX = rules.range("translate", minX, maxX, -1, 1);
            copy.shiftY = rules.range("translate", minY, maxY, -1, 1);
        });
    }

    public RandomAffine scale(double min, double max) {
        return with(copy -> copy.scale = rules.range("scale", min, max, Rules.POSITIVE, Rules.ANY));
    }

    /** Shears along x by up to this many degrees either way. */
    public RandomAffine shear(double most) {
        return shear(-rules.within("shear", most, Rules.POSITIVE, Rules.ANY), most);
    }

    public RandomAffine shear(double minX, double maxX) {
        return shear(minX, maxX, 0, 0);
    }

    public RandomAffine shear(double minX, double maxX, double minY, double maxY) {
        return with(copy -> {
            copy.shearX = rules.range("shear", minX, maxX, -Rules.ANY, Rules.ANY);
            copy.shearY = rules.range("shear", minY, maxY, -Rules.ANY, Rules.ANY);
        });
    }

    /** The default is nearest. */
    public RandomAffine interpolation(Interpolation kind) {
        return with(copy -> copy.interpolation = kind);
    }

    public RandomAffine fill(int... values) {
        return with(copy -> copy.fill = rules.fill(values));
    }

    @Override
    public Sample apply(Sample sample, RandomGenerator random) {
        Sample decoded = sample.with(sample.pixels());
        int height = Raster.of(decoded).height;
        int width = Raster.of(decoded).width;
        double[] about = Geometry.affine(
                width / 2.0,
                height / 2.0,
                degrees.draw(random),
                scale.draw(random),
                shearX.draw(random),
                shearY.draw(random));
        double[] shift = Geometry.scaleAndShift(
                1, 1, Math.rint(width * shiftX.draw(random)), Math.rint(height * shiftY.draw(random)));
        return Geometry.warp(decoded, Geometry.product(shift, about), height, width, interpolation, fill);
    }
}
