package dev.millrace.vision;

import dev.millrace.rows.DataException;
import dev.millrace.vision.internal.Arithmetic;
import dev.millrace.vision.internal.Canvas;
import dev.millrace.vision.internal.Choices;
import dev.millrace.vision.internal.Colors;
import dev.millrace.vision.internal.Decoder;
import dev.millrace.vision.internal.Encoded;
import dev.millrace.vision.internal.Floats;
import dev.millrace.vision.internal.Geometry;
import dev.millrace.vision.internal.Planes;
import dev.millrace.vision.internal.Raster;
import dev.millrace.vision.internal.Rules;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The transforms, named as in torchvision and MindSpore. Arguments are checked here, when one is built. A size is one number
 * or height and width. Geometric transforms move boxes and masks too.
 */
public final class Images {
    private Images() {}

    /** A step of a subpolicy. */
    public record Chance(Transform transform, double probability) {}

    /** Which way {@link #tenCrop} flips. */
    public enum Flip {
        HORIZONTAL,
        VERTICAL
    }

    /** Decodes a file and turns it upright. Without it, the first transform that needs pixels decodes them as RGB. */
    public static Transform decode(ColorMode mode) {
        return decode(mode, Decoder.WHITE);
    }

    /** Like {@link #decode(ColorMode)}, with a colour other than white behind transparent pixels, such as {@code 0x000000} for black. */
    public static Transform decode(ColorMode mode, int background) {
        if (background >>> 24 != 0) {
            throw new IllegalArgumentException("background must be from 0x000000 to 0xFFFFFF, got " + background);
        }
        return (sample, random) -> {
            if (!(sample.image() instanceof Encoded encoded)) {
                throw new DataException("decode needs the bytes of a file, and this image is decoded already");
            }
            return sample.with(Decoder.decode(encoded.bytes(), mode, background));
        };
    }

    /** Pads an image that is too small with black. */
    public static Transform centerCrop(int... size) {
        int[] sides = new Rules("centerCrop").size(size);
        return (sample, random) -> Geometry.centerCrop(sample.with(sample.pixels()), sides[0], sides[1]);
    }

    /** The four corners and the centre, for {@link ImagePipeline#crops}. */
    public static Function<Sample, List<Sample>> fiveCrop(int... size) {
        int[] sides = new Rules("fiveCrop").size(size);
        return sample -> Geometry.fiveCrops(sample.with(sample.pixels()), sides[0], sides[1]);
    }

    /** The five crops of the image, and then those of its mirror image. */
    public static Function<Sample, List<Sample>> tenCrop(Flip flip, int... size) {
        int[] sides = new Rules("tenCrop").size(size);
        return sample -> {
            Sample decoded = sample.with(sample.pixels());
            return Stream.of(decoded, Geometry.flip(decoded, flip == Flip.HORIZONTAL))
                    .flatMap(each -> Geometry.fiveCrops(each, sides[0], sides[1]).stream())
                    .toList();
        };
    }

    public static RandomCrop randomCrop(int... size) {
        return new RandomCrop(size);
    }

    /** Takes one number for all sides; two for the sides, and for top and bottom; or left, top, right and bottom. */
    public static Pad pad(int... padding) {
        return new Pad(padding);
    }

    /** One number is the shorter side. */
    public static Resize resize(int... size) {
        return new Resize("resize", size);
    }

    /** Like {@link #resize}, drawing the interpolation. */
    public static Transform randomResize(int... size) {
        List<Resize> kinds = Stream.of(Interpolation.values())
                .map(new Resize("randomResize", size)::interpolation)
                .toList();
        return (sample, random) -> kinds.get(random.nextInt(kinds.size())).apply(sample, random);
    }

    public static RandomResizedCrop randomResizedCrop(int... size) {
        return new RandomResizedCrop("randomResizedCrop", size);
    }

    /** MindSpore's name for {@link #randomResizedCrop}. */
    public static RandomResizedCrop randomCropDecodeResize(int... size) {
        return new RandomResizedCrop("randomCropDecodeResize", size);
    }

    public static Transform randomHorizontalFlip(double probability) {
        return Choices.sometimes(
                "randomHorizontalFlip",
                probability,
                (sample, random) -> Geometry.flip(sample.with(sample.pixels()), true));
    }

    public static Transform randomVerticalFlip(double probability) {
        return Choices.sometimes(
                "randomVerticalFlip",
                probability,
                (sample, random) -> Geometry.flip(sample.with(sample.pixels()), false));
    }

    /** Keeps the number of channels. */
    public static Transform randomGrayscale(double probability) {
        return Choices.sometimes(
                "randomGrayscale", probability, onPixels(pixels -> Colors.grey(pixels, pixels.channels)));
    }

    /** Applies all of these, or none. */
    public static Transform randomApply(double probability, Transform... steps) {
        return Choices.sometimes("randomApply", probability, Transform.compose(steps));
    }

    /** Turns by up to this many degrees either way. */
    public static RandomRotation randomRotation(double degrees) {
        return randomRotation(-new Rules("randomRotation").within("degrees", degrees, 0, Rules.ANY), degrees);
    }

    /** Turns anticlockwise. */
    public static RandomRotation randomRotation(double minDegrees, double maxDegrees) {
        return new RandomRotation(minDegrees, maxDegrees);
    }

    /** Turns by up to this many degrees either way, and can also shift, scale and shear. */
    public static RandomAffine randomAffine(double degrees) {
        return randomAffine(-new Rules("randomAffine").within("degrees", degrees, 0, Rules.ANY), degrees);
    }

    /** Turns clockwise, as torchvision's does. */
    public static RandomAffine randomAffine(double minDegrees, double maxDegrees) {
        return new RandomAffine(minDegrees, maxDegrees);
    }

    /** Moves each corner inwards by up to {@code distortion} times half the side. */
    public static RandomPerspective randomPerspective(double distortion, double probability) {
        return new RandomPerspective(distortion, probability);
    }

    /** Changes those of brightness, contrast, saturation and hue that are then set, in a random order. */
    public static RandomColorAdjust randomColorAdjust() {
        return new RandomColorAdjust();
    }

    /** A factor of 0 gives grey, and 1 the image. */
    public static Transform randomColor(double min, double max) {
        Rules.Range factor = new Rules("randomColor").range("factor", min, max, 0, Rules.ANY);
        return (sample, random) -> sample.with(Colors.saturation(Raster.of(sample), factor.draw(random)));
    }

    /** A factor of 0 blurs, 1 gives the image, and more sharpens. */
    public static Transform randomSharpness(double min, double max) {
        Rules.Range factor = new Rules("randomSharpness").range("factor", min, max, 0, Rules.ANY);
        return (sample, random) -> sample.with(Colors.sharpness(Raster.of(sample), factor.draw(random)));
    }

    public static Transform grayscale(int channels) {
        new Rules("grayscale").require(channels == 1 || channels == 3, "channels", "be 1 or 3", channels);
        return onPixels(pixels -> Colors.grey(pixels, channels));
    }

    /** Keeps the highest bits of each value. */
    public static Transform randomPosterize(int bits) {
        return randomPosterize(bits, bits);
    }

    public static Transform randomPosterize(int minBits, int maxBits) {
        Rules.Range bits = new Rules("randomPosterize").range("bits", minBits, maxBits, 1, 8);
        return (sample, random) -> {
            int mask = 0xFF00 >> bits.drawWhole(random);
            return sample.with(Colors.bits(Raster.of(sample), mask, 0));
        };
    }

    /** Draws a threshold, and inverts the values from there up. */
    public static Transform randomSolarize(int min, int max) {
        Rules.Range thresholds = new Rules("randomSolarize").range("threshold", min, max, 0, 255);
        return (sample, random) -> {
            int threshold = thresholds.drawWhole(random);
            return sample.with(
                    Colors.map(Raster.of(sample), (value, channel) -> value >= threshold ? 255 - value : value));
        };
    }

    /** Stretches each channel to the full range, not counting {@code cutoff} percent at each end or the ignored values. */
    public static Transform autoContrast(double cutoff, int... ignore) {
        Rules rules = new Rules("autoContrast");
        rules.within("cutoff", cutoff, 0, 100);
        int[] ignored = Arrays.stream(ignore)
                .map(value -> (int) rules.within("ignore", value, 0, 255))
                .toArray();
        return onPixels(pixels -> Colors.autoContrast(pixels, cutoff, ignored));
    }

    public static Transform invert() {
        return onPixels(pixels -> Colors.bits(pixels, 0xFF, 0xFF));
    }

    public static Transform equalize() {
        return onPixels(Colors::equalize);
    }

    /** Turns bytes into float32 from 0 to 1, in the order channels, height, width. */
    public static Transform toTensor() {
        return (sample, random) -> sample.with(Floats.of(sample.with(sample.pixels()))
                .map((value, channel) -> value / 255)
                .toPlanes());
    }

    public static Transform hwcToChw() {
        return (sample, random) -> sample.with(
                sample.image() instanceof Floats floats ? floats.toPlanes() : new Planes(Raster.of(sample)));
    }

    /** Gives {@code value * factor + shift} as float32. */
    public static Transform rescale(double factor, double shift) {
        Rules rules = new Rules("rescale");
        rules.within("factor", factor, 0, Rules.ANY);
        rules.within("shift", shift, -Rules.ANY, Rules.ANY);
        return (sample, random) ->
                sample.with(Floats.of(sample).map((value, channel) -> (float) (value * factor + shift)));
    }

    /** Gives {@code (value - mean) / deviation} for each channel of an image from 0 to 1. */
    public static Transform normalize(double[] mean, double[] deviation) {
        return Arithmetic.normalize("normalize", mean, deviation, true);
    }

    /** Like {@link #normalize}, for values in any range, such as bytes. */
    public static Transform normalizeLevels(double[] mean, double[] deviation) {
        return Arithmetic.normalize("normalizeLevels", mean, deviation, false);
    }

    /** Gives {@code (flattened - mean) * matrix} in the image's shape, as for whitening. */
    public static Transform linearTransformation(float[][] matrix, float[] mean) {
        return Arithmetic.linear(matrix, mean);
    }

    /** Overwrites a rectangle of bytes or floats. */
    public static RandomErasing randomErasing(double probability) {
        return new RandomErasing(probability);
    }

    /** Sets squares to 0. They may reach past the edge. */
    public static Transform cutout(int length, int patches) {
        Rules rules = new Rules("cutout");
        rules.atLeastOne("length", length);
        rules.atLeastOne("patches", patches);
        return (sample, random) -> {
            Canvas canvas = Canvas.of(sample, false);
            for (int patch = 0; patch < patches; patch++) {
                canvas.paint(
                        random.nextInt(canvas.height()) - length / 2,
                        random.nextInt(canvas.width()) - length / 2,
                        length,
                        length,
                        channel -> 0);
            }
            return sample.with(canvas.image());
        };
    }

    /** Draws {@code count} different transforms, and applies each half the time. */
    public static Transform uniformAugment(List<Transform> transforms, int count) {
        return Choices.uniform(transforms, count);
    }

    /** Draws one list, and applies each of its steps with that step's probability. */
    public static Transform randomSelectSubpolicy(List<List<Chance>> policy) {
        return Choices.subpolicy(policy);
    }

    /** Applies a transform to the inside of a share of the boxes. */
    public static Transform boundingBoxAugment(Transform transform, double share) {
        return Choices.insideBoxes(transform, share);
    }

    private static Transform onPixels(UnaryOperator<Raster> operation) {
        return (sample, random) -> sample.with(operation.apply(Raster.of(sample)));
    }
}
