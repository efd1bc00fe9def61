package dev.millrace.vision.internal;

import dev.millrace.rows.Tensor;
import dev.millrace.vision.Image;

/** Unsigned bytes that are to come out in the order channels, height, width. */
public record Planes(Raster pixels) implements Image {
    @Override
    public Tensor toTensor() {
        byte[] from = pixels.packed();
        byte[] planes = new byte[from.length];
        int area = from.length / pixels.channels;
        for (int i = 0; i < from.length; i++) {
            planes[i % pixels.channels * area + i / pixels.channels] = from[i];
        }
        return Tensor.uint8(planes, pixels.channels, pixels.height, pixels.width);
    }
}
