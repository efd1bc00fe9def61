package dev.millrace.vision;

import dev.millrace.rows.Tensor;

/** A picture at some point between its file and its tensor. Immutable, unless a transform is asked to work in place. */
public interface Image {
    Tensor toTensor();
}
