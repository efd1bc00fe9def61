package dev.millrace.rows;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The type of each number in a dense, ragged or sparse column. */
public enum ElementType {
    BOOL(1),
    INT8(1),
    UINT8(1),
    INT16(2),
    INT32(4),
    INT64(8),
    FLOAT32(4),
    FLOAT64(8);

    private final int bytes;

    ElementType(int bytes) {
        this.bytes = bytes;
    }

    /** Returns the size of one element. */
    public int bytes() {
        return bytes;
    }

    public boolean isFloating() {
        return this == FLOAT32 || this == FLOAT64;
    }

    /** Whether an integer or boolean type has this value. */
    public boolean holds(long value) {
        return switch (this) {
            case BOOL -> value == 0 || value == 1;
            case INT8 -> value == (byte) value;
            case UINT8 -> value >= 0 && value <= 255;
            case INT16 -> value == (short) value;
            case INT32 -> value == (int) value;
            case INT64, FLOAT32, FLOAT64 -> true;
        };
    }

    /** Returns the type for a mix of both, or null when booleans meet numbers. */
    public @Nullable ElementType widen(ElementType other) {
        if (this == other) {
            return this;
        }
        if (this == BOOL || other == BOOL) {
            return null;
        }
        if (isFloating() || other.isFloating()) {
            return FLOAT64;
        }
        return bytes == other.bytes ? INT16 : bytes > other.bytes ? this : other;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
