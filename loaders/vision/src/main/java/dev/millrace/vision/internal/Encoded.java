package dev.millrace.vision.internal;

import dev.millrace.rows.Tensor;
import dev.millrace.vision.ColorMode;
import dev.millrace.vision.Image;

/** The bytes of a file. A transform that needs pixels decodes them as RGB. */
public record Encoded(byte[] bytes) implements Image {
    @Override
    public Tensor toTensor() {
        return Decoder.decode(bytes, ColorMode.RGB).toTensor();
    }
}
