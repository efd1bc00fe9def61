package dev.millrace.rows;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The type of each number in a dense, ragged or sparse column. */
public enum ElementType {
    BOOL(1, boolean.class),
    INT8(1, byte.class),
    UINT8(1, byte.class),
    INT16(2, short.class),
    INT32(4, int.class),
    INT64(8, long.class),
    FLOAT32(4, float.class),
    FLOAT64(8, double.class);

    private final int bytes;
    final Class<?> primitive;

    ElementType(int bytes, Class<?> primitive) {
        this.bytes = bytes;
        this.primitive = primitive;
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

    /** Returns the type of a Java primitive, or null for any other class. */
    static @Nullable ElementType of(Class<?> primitive) {
        for (ElementType type : values()) {
            if (type.primitive == primitive) {
                return type;
            }
        }
        return null;
    }

    /** Returns the type for a mix of both, or null when booleans meet numbers. */
    @Nullable
    ElementType widen(ElementType other) {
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
