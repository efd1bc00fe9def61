package dev.millrace.vision.internal;

/**
 * How one side of an image is resized: a stretch of its {@code from} pixels becomes {@code to} pixels.
 *
 * @param isReduced whether each pixel is already the mean of several, and so a little blurred
 */
record Axis(int from, double start, double length, int to, boolean isReduced) {
    static Axis whole(int from, int to) {
        return new Axis(from, 0, from, to, false);
    }

    double scale() {
        return length / to;
    }
}
