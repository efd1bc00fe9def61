package dev.millrace.vision.internal;

import dev.millrace.rows.DataException;
import dev.millrace.vision.ColorMode;
import dev.millrace.vision.Interpolation;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;
import org.jspecify.annotations.Nullable;

/** Turns a file's bytes into upright pixels. */
public final class Decoder {
    public static final int WHITE = 0xFFFFFF;

    private static final int PNG_BIT_DEPTH = 24;

    /** What is left to the resampler. It keeps the result within a grey level of a full decoding's, on average. */
    private static final double LEAST_SHRINKING = 2;

    private Decoder() {}

    public static Raster decode(byte[] bytes, ColorMode mode) {
        return decode(bytes, mode, WHITE);
    }

    /** {@code background} shows through transparent pixels. */
    public static Raster decode(byte[] bytes, ColorMode mode, int background) {
        Header header = Header.of(bytes);
        Raster pixels = mode == ColorMode.INDICES
                ? upright(indices(bytes, header), header)
                : whole(bytes, header, background, 1);
        return mode == ColorMode.GREY ? Colors.grey(pixels, 1) : pixels;
    }

    /**
     * Returns a part of the upright image, resized, as RGB. A JPEG with pixels to spare is decoded at a half, a quarter or an eighth of its size.
     */
    public static Raster resized(
            byte[] bytes, Header header, Area area, int height, int width, Interpolation interpolation) {
        double spare = Math.min((double) area.height() / height, (double) area.width() / width) / LEAST_SHRINKING;
        int reduction =
                header.jpeg() && header.coding() != Header.Coding.LOSSLESS_JPEG && interpolation == Interpolation.LINEAR
                        ? Integer.highestOneBit((int) Math.max(1, Math.min(8, spare)))
                        : 1;
        if (reduction == 1) {
            return Resampler.resize(crop(bytes, header, area, 1), height, width, interpolation);
        }
        // The last stored row and column stand for fewer pixels, and flipping puts them first.
        double top =
                (double) (area.top() + (header.isFlippedDown() ? Math.floorMod(-header.uprightHeight(), reduction) : 0))
                        / reduction;
        double left = (double) (area.left()
                        + (header.isFlippedAcross() ? Math.floorMod(-header.uprightWidth(), reduction) : 0))
                / reduction;
        Axis down = reduced(top, (double) area.height() / reduction, height);
        Axis across = reduced(left, (double) area.width() / reduction, width);
        return Resampler.resize(
                crop(bytes, header, new Area((int) top, (int) left, down.from(), across.from()), reduction),
                down,
                across,
                interpolation);
    }

    private static Axis reduced(double start, double length, int to) {
        return new Axis((int) Math.ceil(start % 1 + length), start % 1, length, to, true);
    }

    private static Raster crop(byte[] bytes, Header header, Area part, int reduction) {
        // Most images need no turning, and then the rest of them never comes onto the heap.
        return header.orientation() == 1
                ? stored(bytes, header, WHITE, reduction, part)
                : whole(bytes, header, WHITE, reduction).crop(part.top(), part.left(), part.height(), part.width());
    }

    private static Raster whole(byte[] bytes, Header header, int background, int reduction) {
        Raster pixels = stored(bytes, header, background, reduction, null);
        return header.coding() == Header.Coding.TIFF || header.coding() == Header.Coding.SEE_THROUGH_TIFF
                ? pixels
                : upright(pixels, header);
    }

    private static Raster stored(byte[] bytes, Header header, int background, int reduction, @Nullable Area part) {
        if (header.coding() == Header.Coding.SEE_THROUGH_GREY) {
            Raster all = OpenCv.laidOver(greyWithAlpha(bytes), background, false);
            return part == null ? all : all.crop(part.top(), part.left(), part.height(), part.width());
        }
        OpenCv.Decoded decoded = OpenCv.decode(bytes, header.coding(), background, reduction, part);
        // A progressive file that has run out is only blurred, and CMYK goes on in another colour.
        if (header.jpeg() && (decoded.endsInGrey() || header.coding() != Header.Coding.BASELINE_JPEG)) {
            checkComplete(bytes);
        }
        return decoded.pixels();
    }

    /** Where a JPEG's data runs out, libjpeg goes on in middle grey with a warning that OpenCV keeps to itself. The JDK reports it. */
    private static void checkComplete(byte[] bytes) {
        ImageReader reader = ImageIO.getImageReadersByFormatName("jpeg").next();
        List<String> warnings = new ArrayList<>();
        reader.addIIOReadWarningListener((source, warning) -> warnings.add(warning));
        try (ImageInputStream in = new MemoryCacheImageInputStream(new ByteArrayInputStream(bytes))) {
            reader.setInput(in, true, true);
            reader.readRaster(0, null);
        } catch (IOException e) {
            warnings.add(String.valueOf(e.getMessage()));
        } finally {
            reader.dispose();
        }
        warnings.stream()
                .filter(warning -> warning.matches("(?is).*(premature|truncated|bad huffman|instead of RST).*"))
                .findFirst()
                .ifPresent(warning -> {
                    throw new DataException("the image is cut short or corrupt: " + warning);
                });
    }

    /** OpenCV always looks a palette up. */
    private static Raster indices(byte[] bytes, Header header) {
        if (header.jpeg()) {
            throw new DataException("JPEG changes values, so a mask must be a palette or grey PNG, BMP or GIF");
        }
        BufferedImage image = readByJdk(bytes);
        if (image == null || image.getRaster().getNumBands() > 2) {
            throw new DataException("a mask must be a palette or grey PNG, BMP or GIF");
        }
        // A PNG of few grey levels, one of them transparent, comes with its levels stretched to 255.
        int bits =
                bytes[0] == (byte) 0x89 && image.getRaster().getNumBands() == 2 ? Math.min(8, bytes[PNG_BIT_DEPTH]) : 8;
        int stretch = 255 / ((1 << bits) - 1);
        Raster pixels = Raster.blank(image.getHeight(), image.getWidth(), 1);
        for (int i = 0; i < pixels.data.length; i++) {
            int index = image.getRaster().getSample(i % pixels.width, i / pixels.width, 0) / stretch;
            if (index > 255) {
                throw new DataException("a mask's values must be from 0 to 255, got " + index);
            }
            pixels.data[i] = (byte) index;
        }
        return pixels;
    }

    private static @Nullable BufferedImage readByJdk(byte[] bytes) {
        try {
            return ImageIO.read(new MemoryCacheImageInputStream(new ByteArrayInputStream(bytes)));
        } catch (IOException e) {
            throw new DataException("the image is cut short or corrupt: " + e.getMessage(), e);
        }
    }

    /** Takes the samples as they are stored, since {@code getRGB} would apply a gamma. */
    private static Raster greyWithAlpha(byte[] bytes) {
        BufferedImage image = readByJdk(bytes);
        if (image == null || image.getRaster().getNumBands() != 2) {
            throw new DataException("the image is cut short or corrupt");
        }
        Raster pixels = Raster.blank(image.getHeight(), image.getWidth(), 4);
        double scale = 255.0 / ((1L << image.getSampleModel().getSampleSize(0)) - 1);
        for (int i = 0; i < pixels.data.length; i++) {
            pixels.data[i] = (byte) Math.round(
                    scale * image.getRaster().getSample(i / 4 % pixels.width, i / 4 / pixels.width, i % 4 / 3));
        }
        return pixels;
    }

    private static Raster upright(Raster stored, Header header) {
        Raster turned = header.isTurned() ? OpenCv.transpose(stored) : stored;
        return header.isFlippedAcross() || header.isFlippedDown()
                ? Geometry.flip(turned, header.isFlippedAcross(), header.isFlippedDown())
                : turned;
    }
}
