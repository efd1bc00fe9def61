package dev.millrace.vision.internal;

import dev.millrace.rows.DataException;
import dev.millrace.vision.Border;
import dev.millrace.vision.Box;
import dev.millrace.vision.Interpolation;
import dev.millrace.vision.Pixels;
import dev.millrace.vision.Sample;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Moves an image with its boxes and masks. Coordinates count from the outer corner, so a pixel's centre is at a half. */
public final class Geometry {
    @SuppressWarnings("MutablePublicArray") // Only read, and only within this module.
    public static final int[] BLACK = {0};

    private static final double TIE_BREAK = 1.0 / 1024;

    private Geometry() {}

    public static Sample crop(Sample sample, int top, int left, int height, int width) {
        UnaryOperator<Raster> crop = pixels -> pixels.crop(top, left, height, width);
        return move(sample, crop, crop, scaleAndShift(1, 1, -left, -top));
    }

    /** An image that is too small is padded with black. */
    public static Sample centerCrop(Sample sample, int height, int width) {
        int rows = Raster.of(sample).height - height;
        int columns = Raster.of(sample).width - width;
        int[] padding = {
            Math.max(0, -columns) / 2, Math.max(0, -rows) / 2, Math.max(0, 1 - columns) / 2, Math.max(0, 1 - rows) / 2
        };
        return crop(
                pad(sample, padding, Border.CONSTANT, BLACK),
                (int) Math.rint(Math.max(0, rows) / 2.0),
                (int) Math.rint(Math.max(0, columns) / 2.0),
                height,
                width);
    }

    /** The four corners, then the centre. */
    public static List<Sample> fiveCrops(Sample sample, int height, int width) {
        requireRoom(Raster.of(sample), height, width);
        int bottom = Raster.of(sample).height - height;
        int right = Raster.of(sample).width - width;
        return List.of(
                crop(sample, 0, 0, height, width),
                crop(sample, 0, right, height, width),
                crop(sample, bottom, 0, height, width),
                crop(sample, bottom, right, height, width),
                centerCrop(sample, height, width));
    }

    public static void requireRoom(Raster pixels, int height, int width) {
        if (pixels.height < height || pixels.width < width) {
            throw new DataException("the image of %d by %d is smaller than the crop of %d by %d; pad or resize it first"
                    .formatted(pixels.height, pixels.width, height, width));
        }
    }

    /** {@code padding} is left, top, right and bottom. */
    public static Sample pad(Sample sample, int[] padding, Border border, int[] fill) {
        if (Arrays.stream(padding).allMatch(side -> side == 0)) {
            return sample;
        }
        int[] rows = extend(Raster.of(sample).height, padding[1], padding[3], border);
        int[] columns = extend(Raster.of(sample).width, padding[0], padding[2], border);
        return move(
                sample,
                image -> image.pick(rows, columns, fill),
                mask -> mask.pick(rows, columns, BLACK),
                scaleAndShift(1, 1, padding[0], padding[1]));
    }

    private static int[] extend(int size, int before, int after, Border border) {
        return IntStream.range(-before, size + after)
                .map(i -> switch (border) {
                    case CONSTANT -> i < size ? i : -1;
                    case EDGE -> Math.max(0, Math.min(size - 1, i));
                    case REFLECT -> size - 1 - Math.abs(Math.floorMod(i, Math.max(1, 2 * size - 2)) - size + 1);
                    case SYMMETRIC -> Math.min(Math.floorMod(i, 2 * size), 2 * size - 1 - Math.floorMod(i, 2 * size));
                })
                .toArray();
    }

    public static Sample flip(Sample sample, boolean horizontally) {
        Raster image = Raster.of(sample);
        UnaryOperator<Raster> flip = pixels -> flip(pixels, horizontally, !horizontally);
        return move(
                sample,
                flip,
                flip,
                horizontally ? scaleAndShift(-1, 1, image.width, 0) : scaleAndShift(1, -1, 0, image.height));
    }

    public static Raster flip(Raster from, boolean horizontally, boolean vertically) {
        Raster to = Raster.blank(from.height, from.width, from.channels);
        for (int y = 0; y < to.height; y++) {
            int source = from.at(vertically ? to.height - 1 - y : y, 0);
            if (horizontally) {
                mirror(from.data, source, to.data, to.at(y, to.width - 1), to.width, to.channels);
            } else {
                System.arraycopy(from.data, source, to.data, to.at(y, 0), to.width * to.channels);
            }
        }
        return to;
    }

    private static void mirror(byte[] from, int first, byte[] to, int last, int width, int channels) {
        for (int x = 0; channels == 1 && x < width; x++) {
            to[last - x] = from[first + x];
        }
        if (channels == 3) {
            // A pixel moves as an int, whose fourth byte the next one overwrites. The two at the ends have no such
            // room.
            System.arraycopy(from, first + 3 * (width - 1), to, last - 3 * (width - 1), 3);
            for (int x = width - 2; x > 0; x--) {
                Raster.INTS.set(to, last - 3 * x, (int) Raster.INTS.get(from, first + 3 * x));
            }
            System.arraycopy(from, first, to, last, 3);
        }
    }

    public static Sample resize(Sample sample, int height, int width, Interpolation interpolation) {
        Raster pixels = Raster.of(sample);
        return move(
                sample,
                image -> Resampler.resize(image, height, width, interpolation),
                mask -> Resampler.resize(mask, height, width, Interpolation.NEAREST),
                scaleAndShift((double) width / pixels.width, (double) height / pixels.height, 0, 0));
    }

    /** What to cut out of an image of some height and width, and the size to give that. */
    public interface Framing {
        Frame of(int height, int width);
    }

    public record Frame(Area area, int height, int width) {}

    /** Crops and resizes. Of a file with no boxes or masks, it decodes no more than that needs. */
    public static Sample frame(Sample sample, Framing framing, Interpolation interpolation) {
        if (sample.image() instanceof Encoded file
                && sample.boxes().isEmpty()
                && sample.masks().isEmpty()) {
            Header header = Header.of(file.bytes());
            Frame frame = framing.of(header.uprightHeight(), header.uprightWidth());
            return Sample.of(
                    Decoder.resized(file.bytes(), header, frame.area, frame.height, frame.width, interpolation));
        }
        Raster pixels = Raster.of(sample);
        Frame frame = framing.of(pixels.height, pixels.width);
        Area area = frame.area;
        return resize(
                crop(sample.with(pixels), area.top(), area.left(), area.height(), area.width()),
                frame.height,
                frame.width,
                interpolation);
    }

    /** {@code matrix} is 3 by 3, row by row, and takes a point of the source to the result. */
    public static Sample warp(
            Sample sample, double[] matrix, int height, int width, Interpolation interpolation, int[] fill) {
        double[] ofIndices = product(scaleAndShift(1, 1, -0.5, -0.5), product(matrix, scaleAndShift(1, 1, 0.5, 0.5)));
        // OpenCV rounds ties to even, which in a quarter turn can repeat every other row and lose the rest.
        double[] nearest = product(ofIndices, scaleAndShift(1, 1, -TIE_BREAK, -TIE_BREAK));
        return move(
                sample,
                image -> OpenCv.warp(
                        image,
                        interpolation == Interpolation.NEAREST ? nearest : ofIndices,
                        height,
                        width,
                        interpolation,
                        fill),
                mask -> OpenCv.warp(mask, nearest, height, width, Interpolation.NEAREST, BLACK),
                matrix);
    }

    /** Returns the matrix that shears, turns clockwise and scales about a centre. Angles are in degrees. */
    public static double[] affine(
            double centreX, double centreY, double degrees, double scale, double shearX, double shearY) {
        double turn = Math.toRadians(degrees);
        double[] rotation = {Math.cos(turn), -Math.sin(turn), 0, Math.sin(turn), Math.cos(turn), 0, 0, 0, 1};
        double x = -Math.tan(Math.toRadians(shearX));
        double y = -Math.tan(Math.toRadians(shearY));
        double[] shear = {1, x, 0, y, 1 + x * y, 0, 0, 0, 1};
        return product(
                scaleAndShift(scale, scale, centreX, centreY),
                product(product(rotation, shear), scaleAndShift(1, 1, -centreX, -centreY)));
    }

    public static double[] scaleAndShift(double scaleX, double scaleY, double x, double y) {
        return new double[] {scaleX, 0, x, 0, scaleY, y, 0, 0, 1};
    }

    public static double[] product(double[] a, double[] b) {
        return IntStream.range(0, 9)
                .mapToDouble(i ->
                        a[i / 3 * 3] * b[i % 3] + a[i / 3 * 3 + 1] * b[3 + i % 3] + a[i / 3 * 3 + 2] * b[6 + i % 3])
                .toArray();
    }

    /** Returns the smallest upright box around a box's corners after they have moved. */
    public static Box bounds(Box box, double[] matrix) {
        DoubleSummaryStatistics xs = new DoubleSummaryStatistics();
        DoubleSummaryStatistics ys = new DoubleSummaryStatistics();
        for (int corner = 0; corner < 4; corner++) {
            double x = corner % 2 == 0 ? box.left() : box.right();
            double y = corner < 2 ? box.top() : box.bottom();
            double depth = matrix[6] * x + matrix[7] * y + matrix[8];
            xs.accept((matrix[0] * x + matrix[1] * y + matrix[2]) / depth);
            ys.accept((matrix[3] * x + matrix[4] * y + matrix[5]) / depth);
        }
        return new Box((float) xs.getMin(), (float) ys.getMin(), (float) xs.getMax(), (float) ys.getMax());
    }

    static Box clip(Box box, Raster image) {
        return new Box(
                clip(box.left(), image.width),
                clip(box.top(), image.height),
                clip(box.right(), image.width),
                clip(box.bottom(), image.height));
    }

    private static float clip(float value, int size) {
        return Math.max(0, Math.min((float) size, value));
    }

    private static Sample move(
            Sample sample, UnaryOperator<Raster> ofImage, UnaryOperator<Raster> ofMask, double[] matrix) {
        Raster before = Raster.of(sample);
        for (Raster mask : sample.masks().stream().map(Raster::of).toList()) {
            if (mask.height != before.height || mask.width != before.width) {
                throw new DataException("the mask is %d by %d, and its image %d by %d"
                        .formatted(mask.height, mask.width, before.height, before.width));
            }
        }
        Raster image = ofImage.apply(before);
        boolean turns = matrix[1] != 0 || matrix[3] != 0 || matrix[6] != 0 || matrix[7] != 0;
        // A box that has no area left must not regain any by being turned.
        return new Sample(
                image,
                sample.boxes().stream()
                        .map(box -> clip(
                                bounds(
                                        turns && (box.left() == box.right() || box.top() == box.bottom())
                                                ? new Box(box.left(), box.top(), box.left(), box.top())
                                                : box,
                                        matrix),
                                image))
                        .toList(),
                sample.masks().stream().map(Raster::of).<Pixels>map(ofMask).toList());
    }
}
