package dev.millrace.vision;

import dev.millrace.rows.DataException;

/** A rectangle in pixels, measured from the image's outer corner. One that has left the image stays, with no area. */
public record Box(float left, float top, float right, float bottom) {
    public Box {
        if (!(left <= right && top <= bottom) || !Float.isFinite(right - left + bottom - top)) {
            throw new DataException(
                    "a box is left, top, right, bottom, got %s, %s, %s, %s".formatted(left, top, right, bottom));
        }
    }
}
