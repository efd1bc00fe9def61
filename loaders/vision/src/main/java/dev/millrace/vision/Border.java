package dev.millrace.vision;

/** What padding is made of. */
public enum Border {
    CONSTANT,
    /** The outermost pixel. */
    EDGE,
    /** The mirror image, without the outermost pixel: 3 2 | 1 2 3. */
    REFLECT,
    /** The mirror image, with it: 2 1 | 1 2 3. */
    SYMMETRIC
}
