package dev.millrace.vision.internal;

import dev.millrace.rows.DataException;
import dev.millrace.vision.Interpolation;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.DoublePointer;
import org.bytedeco.javacpp.FloatPointer;
import org.bytedeco.javacpp.PointerScope;
import org.bytedeco.opencv.global.opencv_core;
import org.bytedeco.opencv.global.opencv_imgcodecs;
import org.bytedeco.opencv.global.opencv_imgproc;
import org.bytedeco.opencv.opencv_core.Mat;
import org.bytedeco.opencv.opencv_core.Point;
import org.bytedeco.opencv.opencv_core.Scalar;
import org.bytedeco.opencv.opencv_core.Size;
import org.jspecify.annotations.Nullable;

/** Every call into OpenCV. Each frees its native memory before it returns. */
public final class OpenCv {
    private static final int CAPTION_FONT = opencv_imgproc.FONT_HERSHEY_SIMPLEX;
    private static final double CAPTION_SCALE = 0.4;
    private static final byte[] GREY = {(byte) 128, (byte) 128, (byte) 128};

    private static final int AS_RGB = opencv_imgcodecs.IMREAD_COLOR_RGB
            | opencv_imgcodecs.IMREAD_ANYDEPTH
            | opencv_imgcodecs.IMREAD_IGNORE_ORIENTATION;

    static {
        opencv_core.setNumThreads(0); // The loader's workers already use every core.
    }

    private OpenCv() {}

    /** The part that was asked for, and whether the last pixel of the whole image is middle grey. */
    record Decoded(Raster pixels, boolean endsInGrey) {}

    /** Returns RGB, with 16 bits scaled: all of it for a null part. It is not turned, unless it is a TIFF. {@code background} is as 0xRRGGBB. */
    static Decoded decode(byte[] bytes, Header.Coding coding, int background, int reduction, @Nullable Area part) {
        int scale = reduction == 1 ? 0 : opencv_imgcodecs.IMREAD_REDUCED_GRAYSCALE_2 * reduction / 2;
        boolean mayBeSeeThrough = coding == Header.Coding.SEE_THROUGH || coding == Header.Coding.SEE_THROUGH_TIFF;
        try (BytePointer data = new BytePointer(bytes);
                Mat file = new Mat(1, bytes.length, opencv_core.CV_8UC1, data);
                Mat image = read(file, mayBeSeeThrough ? opencv_imgcodecs.IMREAD_UNCHANGED : AS_RGB | scale)) {
            if (image.empty()) {
                throw new DataException("the image is cut short or corrupt");
            }
            // libtiff multiplies colours of 8 bits by their alpha.
            boolean multiplied = coding == Header.Coding.SEE_THROUGH_TIFF && image.depth() == opencv_core.CV_8U;
            if (image.depth() != opencv_core.CV_8U) {
                image.convertTo(image, opencv_core.CV_8U, 1 / 257.0, 0);
            }
            if (mayBeSeeThrough && image.channels() != 4) {
                opencv_imgproc.cvtColor(
                        image,
                        image,
                        image.channels() == 1 ? opencv_imgproc.COLOR_GRAY2RGB : opencv_imgproc.COLOR_BGR2RGB);
            }
            Raster last = pixelsOf(image, new Area(image.rows() - 1, image.cols() - 1, 1, 1));
            Raster pixels = part == null ? pixelsOf(image) : pixelsOf(image, part);
            return new Decoded(
                    pixels.channels == 4 ? laidOver(pixels, background, multiplied) : pixels,
                    Arrays.equals(last.data, GREY));
        }
    }

    static Raster laidOver(Raster bgra, int background, boolean multiplied) {
        Raster rgb = Raster.blank(bgra.height, bgra.width, 3);
        for (int from = 0, to = 0; to < rgb.data.length; from += 4) {
            int alpha = bgra.data[from + 3] & 0xFF;
            for (int channel = 2; channel >= 0; channel--) {
                int behind = background >> (Byte.SIZE * channel) & 0xFF;
                rgb.data[to++] = (byte) Math.min(
                        255,
                        ((bgra.data[from + channel] & 0xFF) * (multiplied ? 255 : alpha) + behind * (255 - alpha) + 127)
                                / 255);
            }
        }
        return rgb;
    }

    private static Mat read(Mat file, int flags) {
        try {
            return opencv_imgcodecs.imdecode(file, flags);
        } catch (RuntimeException e) {
            throw new DataException("the image cannot be decoded: " + e.getMessage(), e);
        }
    }

    static Raster transpose(Raster pixels) {
        try (Mat from = matOf(pixels);
                Mat to = new Mat()) {
            opencv_core.transpose(from, to);
            return pixelsOf(to);
        }
    }

    /** {@code matrix} takes a source pixel's index to the result's. */
    static Raster warp(Raster pixels, double[] matrix, int height, int width, Interpolation interpolation, int[] fill) {
        Raster.checkSize(height, width);
        if (Math.max(Math.max(height, width), Math.max(pixels.height, pixels.width)) >= Short.MAX_VALUE) {
            throw new DataException(
                    "an image with a side of 32,767 pixels or more cannot be warped; resize or crop it first");
        }
        int flags = switch (interpolation) {
            case NEAREST -> opencv_imgproc.INTER_NEAREST;
            case LINEAR, AREA -> opencv_imgproc.INTER_LINEAR;
            case CUBIC -> opencv_imgproc.INTER_CUBIC;
        };
        try (PointerScope scope = new PointerScope()) {
            Mat to = new Mat();
            Mat all = new Mat(3, 3, opencv_core.CV_64FC1, new DoublePointer(matrix));
            Size size = new Size(width, height);
            Scalar outside = new Scalar(fill[0], fill[1 % fill.length], fill[2 % fill.length], 0);
            if (matrix[6] == 0 && matrix[7] == 0 && matrix[8] == 1) {
                opencv_imgproc.warpAffine(
                        matOf(pixels), to, all.rowRange(0, 2), size, flags, opencv_core.BORDER_CONSTANT, outside);
            } else {
                opencv_imgproc.warpPerspective(
                        matOf(pixels), to, all, size, flags, opencv_core.BORDER_CONSTANT, outside);
            }
            return pixelsOf(to);
        }
    }

    /** Returns the matrix that takes four points, each as x and y, to four others. */
    public static double[] perspective(float[] from, float[] to) {
        try (PointerScope scope = new PointerScope()) {
            double[] matrix = new double[9];
            new DoublePointer(opencv_imgproc
                            .getPerspectiveTransform(
                                    new Mat(4, 2, opencv_core.CV_32FC1, new FloatPointer(from)),
                                    new Mat(4, 2, opencv_core.CV_32FC1, new FloatPointer(to)))
                            .data())
                    .get(matrix);
            return matrix;
        }
    }

    /** Returns how many pixels wide {@link #caption} draws a text. */
    public static int captionWidth(String text) {
        try (PointerScope scope = new PointerScope()) {
            return 2
                    + opencv_imgproc
                            .getTextSize(drawable(text), CAPTION_FONT, CAPTION_SCALE, 1, new int[1])
                            .width();
        }
    }

    private static String drawable(String text) {
        return text.replaceAll("[^ -~]", "?");
    }

    /** Returns a line of black ASCII text on white. OpenCV's font needs nothing installed. */
    public static Raster caption(String text, int height, int width) {
        try (PointerScope scope = new PointerScope()) {
            Mat line = new Mat(height, width, opencv_core.CV_8UC3, new Scalar(255, 255, 255, 0));
            opencv_imgproc.putText(
                    line,
                    drawable(text),
                    new Point(1, height - 4),
                    CAPTION_FONT,
                    CAPTION_SCALE,
                    new Scalar(0, 0, 0, 0),
                    1,
                    opencv_imgproc.LINE_AA,
                    false);
            return pixelsOf(line);
        }
    }

    public static byte[] png(Raster rgb) {
        try (PointerScope scope = new PointerScope()) {
            Mat image = matOf(rgb);
            BytePointer file = new BytePointer();
            opencv_imgproc.cvtColor(image, image, opencv_imgproc.COLOR_RGB2BGR);
            opencv_imgcodecs.imencode(".png", image, file);
            byte[] bytes = new byte[(int) file.limit()];
            file.get(bytes);
            return bytes;
        }
    }

    private static Mat matOf(Raster pixels) {
        Mat mat = new Mat(pixels.height, pixels.width, opencv_core.CV_8UC(pixels.channels));
        mat.data().put(pixels.packed());
        return mat;
    }

    private static Raster pixelsOf(Mat mat) {
        return pixelsOf(mat, new Area(0, 0, mat.rows(), mat.cols()));
    }

    private static Raster pixelsOf(Mat mat, Area part) {
        Raster pixels = Raster.blank(part.height(), part.width(), mat.channels());
        int stride = mat.cols() * pixels.channels;
        ByteBuffer all = mat.data().capacity((long) mat.rows() * stride).asByteBuffer();
        for (int y = 0; y < pixels.height; y++) {
            int from = (part.top() + y) * stride + part.left() * pixels.channels;
            all.get(from, pixels.data, pixels.at(y, 0), pixels.width * pixels.channels);
        }
        return pixels;
    }
}
