package dev.millrace.vision.internal;

import dev.millrace.rows.Tensor;
import dev.millrace.vision.Image;

/** Unsigned bytes that are to come out in the order channels, height, width. */
public record Planes(Raster pixels) implements Image {
    @Override
    public Tensor toTensor() {
        byte[] from = pixels.packed();
        int area = from.length / pixels.channels;
        byte[] planes = pixels.channels == 1 ? from.clone() : new byte[from.length];
        for (int i = 0; pixels.channels == 3 && i < area; i++) {
            planes[i] = from[3 * i];
            planes[area + i] = from[3 * i + 1];
            planes[2 * area + i] = from[3 * i + 2];
        }
        return Tensor.uint8(planes, pixels.channels, pixels.height, pixels.width);
    }
}
