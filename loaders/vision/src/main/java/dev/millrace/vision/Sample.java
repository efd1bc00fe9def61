package dev.millrace.vision;

import dev.millrace.rows.DataException;
import dev.millrace.vision.internal.Decoder;
import dev.millrace.vision.internal.Encoded;
import java.util.List;

/** What a {@link Transform} works on. Masks have the image's size. */
public record Sample(Image image, List<Box> boxes, List<Pixels> masks) {
    public static Sample of(Image image) {
        return new Sample(image, List.of(), List.of());
    }

    /** Returns a sample of a file's bytes. */
    public static Sample of(byte[] encoded) {
        return of(new Encoded(encoded));
    }

    public Sample with(Image other) {
        return new Sample(other, boxes, masks);
    }

    /** Returns the image, decoding it as RGB if that has not been done. */
    public Pixels pixels() {
        if (image instanceof Encoded encoded) {
            return Decoder.decode(encoded.bytes(), ColorMode.RGB);
        }
        if (image instanceof Pixels pixels) {
            return pixels;
        }
        throw new DataException(
                "this transform works on bytes, so it must come before toTensor, rescale, normalize and hwcToChw");
    }
}
