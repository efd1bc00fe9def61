package dev.millrace.vision;

import dev.millrace.rows.Tensor;
import dev.millrace.vision.internal.Raster;

/** Unsigned bytes in the order height, width, channels. A crop is a view of the same array. */
public interface Pixels extends Image {
    /** The most pixels in an image, decoded or transformed: 2^28. */
    int MAX_PIXELS = 1 << 28;

    /** Takes a uint8 tensor of shape [height, width] or [height, width, 1 or 3], without copying it. */
    static Pixels of(Tensor tensor) {
        return Raster.of(tensor);
    }

    int height();

    int width();

    int channels();

    /** Returns a value from 0 to 255. */
    int get(int y, int x, int channel);
}
