package dev.millrace.vision;

/** How pixels are resampled. Resizing is antialiased when it shrinks. */
public enum Interpolation {
    NEAREST,
    LINEAR,
    CUBIC,
    AREA
}
