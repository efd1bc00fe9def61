package dev.millrace.vision;

import dev.millrace.rows.Tensor;

/** The bytes of a file. A transform that needs pixels decodes them as RGB. */
record Encoded(byte[] bytes) implements Image {
    @Override
    public Tensor toTensor() {
        return Decoder.decode(bytes, ColorMode.RGB).toTensor();
    }
}
