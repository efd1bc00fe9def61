package dev.millrace.vision.internal;

/** A rectangle of pixels. */
public record Area(int top, int left, int height, int width) {}
