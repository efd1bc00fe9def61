package dev.millrace.vision.internal;

import dev.millrace.rows.DataException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.stream.IntStream;

/**
 * What a file says about itself, read before anything is allocated. The format is told by the content, not by the name.
 *
 * @param orientation EXIF's, from 1 to 8; 1 if the metadata is absent or broken
 */
public record Header(Coding coding, long height, long width, int orientation) {
    enum Coding {
        BASELINE_JPEG,
        PROGRESSIVE_JPEG,
        /** It has no blocks, and so no smaller sizes. */
        LOSSLESS_JPEG,
        CMYK_JPEG,
        /** Any other that may have transparent pixels. */
        SEE_THROUGH,
        /** Grey with transparent pixels, whose alpha OpenCV may drop. */
        SEE_THROUGH_GREY,
        TIFF,
        SEE_THROUGH_TIFF,
        OTHER
    }

    private static final int ORIENTATION_TAG = 0x0112;
    private static final int WIDTH_TAG = 0x0100;
    private static final int HEIGHT_TAG = 0x0101;
    /** Where the strips start and how long they are, and the same for tiles. */
    private static final int[][] PIECE_TAGS = {{273, 279}, {324, 325}};

    private static final int SAMPLES_TAG = 277;
    private static final int EXTRA_SAMPLES_TAG = 338;
    private static final int SAMPLE_FORMAT_TAG = 339;
    private static final int PALETTE_TAG = 320;
    private static final int PNG_COLOR_TYPE = 25;
    private static final int LONG_TYPE = 4;

    public static Header of(byte[] bytes) {
        ByteBuffer big = ByteBuffer.wrap(bytes);
        ByteBuffer little = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        Header header;
        try {
            if (has(big, 0, "\u00FF\u00D8\u00FF")) {
                header = jpeg(big);
            } else if (has(big, 0, "\u0089PNG")) {
                header = new Header(
                        (big.get(PNG_COLOR_TYPE) & 4) == 0 && chunk(big, 8, "tRNS") < 0
                                ? Coding.OTHER
                                : big.get(PNG_COLOR_TYPE) == 0 ? Coding.SEE_THROUGH_GREY : Coding.SEE_THROUGH,
                        Integer.toUnsignedLong(big.getInt(20)),
                        Integer.toUnsignedLong(big.getInt(16)),
                        inChunks(big, 8, "eXIf"));
            } else if (has(big, 0, "RIFF") && has(big, 8, "WEBP")) {
                header = webp(little);
            } else if (has(big, 0, "BM")) {
                header = little.getInt(14) == 12
                        ? new Header(Coding.OTHER, little.getChar(20), little.getChar(18), 1)
                        : new Header(Coding.OTHER, Math.abs((long) little.getInt(22)), little.getInt(18), 1);
            } else if (has(big, 0, "GIF8")) {
                header = new Header(Coding.SEE_THROUGH, little.getChar(8), little.getChar(6), 1);
            } else if (has(big, 0, "II*\0") || has(big, 0, "MM\0*")) {
                header = tiff(has(big, 0, "II") ? little : big);
            } else {
                throw new DataException("the bytes are not a JPEG, PNG, WebP, BMP, GIF or TIFF image");
            }
        } catch (IndexOutOfBoundsException e) {
            throw new DataException("the image is cut short", e);
        }
        Raster.checkSize(header.height, header.width);
        return header;
    }

    public boolean jpeg() {
        return coding.compareTo(Coding.CMYK_JPEG) <= 0;
    }

    public boolean isTurned() {
        return orientation >= 5;
    }

    /** Whether it is mirrored from left to right, after any turning. */
    boolean isFlippedAcross() {
        return orientation % 4 >= 2;
    }

    boolean isFlippedDown() {
        return (orientation - 1) % 4 >= 2;
    }

    public int uprightHeight() {
        return (int) (isTurned() ? width : height);
    }

    public int uprightWidth() {
        return (int) (isTurned() ? height : width);
    }

    private static Header jpeg(ByteBuffer bytes) {
        int orientation = 0;
        for (int at = 2; ; ) {
            int marker = bytes.get(at) == -1 ? bytes.get(at + 1) & 0xFF : 0xFF;
            if (marker >= 0xC0 && marker <= 0xCF && marker != 0xC4 && marker != 0xC8 && marker != 0xCC) {
                return new Header(
                        marker % 4 == 3
                                ? Coding.LOSSLESS_JPEG
                                : marker % 4 == 2
                                        ? Coding.PROGRESSIVE_JPEG
                                        : bytes.get(at + 9) == 4 ? Coding.CMYK_JPEG : Coding.BASELINE_JPEG,
                        bytes.getChar(at + 5),
                        bytes.getChar(at + 7),
                        Math.max(1, orientation));
            }
            if (marker == 0xE1 && orientation == 0 && has(bytes, at + 4, "Exif")) {
                orientation = exif(bytes, at + 4);
            }
            // Stepping as libjpeg does, so that both find the same frame.
            at += marker == 0xFF
                    ? 1
                    : marker <= 1 || (marker >= 0xD0 && marker <= 0xD8) ? 2 : 2 + Math.max(2, bytes.getChar(at + 2));
        }
    }

    private static Header webp(ByteBuffer bytes) {
        if (has(bytes, 12, "VP8X")) {
            return new Header(
                    (bytes.get(20) & 0x10) != 0 ? Coding.SEE_THROUGH : Coding.OTHER,
                    1L + (bytes.getInt(26) >>> 8),
                    1L + (bytes.getInt(23) >>> 8),
                    inChunks(bytes, 12, "EXIF"));
        }
        return has(bytes, 12, "VP8L")
                ? new Header(
                        Coding.SEE_THROUGH,
                        1L + ((bytes.getInt(21) >>> 14) & 0x3FFF),
                        1L + (bytes.getInt(21) & 0x3FFF),
                        1)
                : new Header(Coding.OTHER, bytes.getChar(28) & 0x3FFF, bytes.getChar(26) & 0x3FFF, 1);
    }

    private static int inChunks(ByteBuffer bytes, int first, String name) {
        int data = chunk(bytes, first, name);
        return data < 0 ? 1 : exif(bytes, data);
    }

    /** Returns where a chunk's data is, or -1. A PNG chunk is length, name, data and checksum. A WebP chunk is name, length and data, padded to an even size. */
    private static int chunk(ByteBuffer bytes, int first, String name) {
        boolean png = bytes.order().equals(ByteOrder.BIG_ENDIAN);
        for (long at = first; at + 8 <= bytes.limit(); ) {
            if (has(bytes, (int) at + (png ? 4 : 0), name)) {
                return (int) at + 8;
            }
            long length = Integer.toUnsignedLong(bytes.getInt((int) at + (png ? 0 : 4)));
            at += 8 + length + (png ? 4 : length % 2);
        }
        return -1;
    }

    private static int exif(ByteBuffer bytes, int at) {
        try {
            int start = has(bytes, at, "Exif") ? at + 6 : at;
            ByteBuffer tiff = bytes.slice(start, bytes.limit() - start)
                    .order(has(bytes, start, "II") ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
            int orientation = tag(tiff, ORIENTATION_TAG);
            return orientation >= 1 && orientation <= 8 ? orientation : 1;
        } catch (IndexOutOfBoundsException e) {
            return 1;
        }
    }

    /** Returns a number from the first directory of a TIFF file, or of EXIF, which is one. If it is not there, it returns 0. */
    private static int tag(ByteBuffer tiff, int tag) {
        return numbers(tiff, tag).findFirst().orElse(0);
    }

    /** An entry has its numbers in its last four bytes if they fit, and otherwise where they are. */
    private static IntStream numbers(ByteBuffer tiff, int tag) {
        int directory = tiff.getInt(4);
        return IntStream.range(0, tiff.getChar(directory))
                .map(i -> directory + 2 + 12 * i)
                .filter(entry -> tiff.getChar(entry) == tag)
                .limit(1)
                .flatMap(entry -> {
                    int bytes = tiff.getChar(entry + 2) == LONG_TYPE ? 4 : 2;
                    int count = Math.min(tiff.limit(), tiff.getInt(entry + 4));
                    int first = (long) bytes * count <= 4 ? entry + 8 : tiff.getInt(entry + 8);
                    return IntStream.range(0, count)
                            .map(i -> bytes == 4 ? tiff.getInt(first + 4 * i) : tiff.getChar(first + 2 * i));
                });
    }

    /** libtiff goes on in black where a strip or tile is missing, and in grey without the palette. */
    private static Header tiff(ByteBuffer tiff) {
        var unused = numbers(tiff, PALETTE_TAG).max();
        for (int[] tags : PIECE_TAGS) {
            int[] starts = numbers(tiff, tags[0]).toArray();
            int[] lengths = numbers(tiff, tags[1]).toArray();
            IntStream.range(0, Math.min(starts.length, lengths.length))
                    .forEach(i -> Objects.checkFromIndexSize(starts[i], lengths[i], tiff.limit()));
        }
        if (tag(tiff, SAMPLE_FORMAT_TAG) > 1) {
            throw new DataException(
                    "the image holds floats or signed numbers, which have no place among 256 levels; save it as a .npy array");
        }
        Coding coding = tag(tiff, EXTRA_SAMPLES_TAG) == 0
                ? Coding.TIFF
                : tag(tiff, SAMPLES_TAG) == 2 ? Coding.SEE_THROUGH_GREY : Coding.SEE_THROUGH_TIFF;
        return new Header(coding, tag(tiff, HEIGHT_TAG), tag(tiff, WIDTH_TAG), exif(tiff, 0));
    }

    private static boolean has(ByteBuffer bytes, int at, String text) {
        return at + text.length() <= bytes.limit()
                && IntStream.range(0, text.length()).allMatch(i -> bytes.get(at + i) == (byte) text.charAt(i));
    }
}
