package dev.millrace.vision;

import dev.millrace.rows.Tensor;

/** A picture at some point between its file and its tensor. Immutable, unless a transform is asked to work in place. */
public sealed interface Image permits Encoded, Pixels, Planes, Floats {
    Tensor toTensor();
}
