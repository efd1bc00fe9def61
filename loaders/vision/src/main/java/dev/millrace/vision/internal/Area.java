package dev.millrace.vision.internal;

/** A rectangle of pixels. */
public record Area(int top, int left, int height, int width) {
    /** Returns the same part of an image that is {@code factor} times smaller. */
    Area reduced(int factor) {
        return new Area(top / factor, left / factor, height / factor, width / factor);
    }
}
