package dev.millrace.rows.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads and writes single elements of primitive arrays, refusing any conversion that would change a value. */
public final class Elements {
    /** The longest array that every JVM allocates. */
    public static final int MAX_ARRAY = Integer.MAX_VALUE - 8;

    /** Up to this width, a loop copies a row sooner than a call does. */
    static final int NARROW = 8;

    private Elements() {}

    public static Object allocate(ElementType type, long length) {
        if (length > MAX_ARRAY) {
            throw new DataException(
                    "One column of a batch holds at most 2^31 numbers, got " + length + "; use smaller batches");
        }
        return Array.newInstance(primitiveOf(type), (int) length);
    }

    public static Object get(ElementType type, Object array, int at) {
        // Not Array.get, which is a call into the JVM.
        return switch (type) {
            case BOOL -> (Object) ((boolean[]) array)[at];
            case INT8 -> (Object) ((byte[]) array)[at];
            case UINT8 -> (Object) (short) getLong(type, array, at);
            case INT16 -> (Object) ((short[]) array)[at];
            case INT32 -> (Object) ((int[]) array)[at];
            case INT64 -> (Object) ((long[]) array)[at];
            case FLOAT32 -> (Object) ((float[]) array)[at];
            case FLOAT64 -> (Object) ((double[]) array)[at];
        };
    }

    public static long getLong(ElementType type, Object array, int at) {
        return switch (type) {
            case BOOL -> ((boolean[]) array)[at] ? 1 : 0;
            case INT8 -> ((byte[]) array)[at];
            case UINT8 -> ((byte[]) array)[at] & 0xFF;
            case INT16 -> ((short[]) array)[at];
            case INT32 -> ((int[]) array)[at];
            case INT64 -> ((long[]) array)[at];
            case FLOAT32, FLOAT64 -> whole(getDouble(type, array, at), ElementType.INT64);
        };
    }

    public static double getDouble(ElementType type, Object array, int at) {
        return switch (type) {
            case FLOAT32 -> ((float[]) array)[at];
            case FLOAT64 -> ((double[]) array)[at];
            default -> floating(getLong(type, array, at), ElementType.FLOAT64);
        };
    }

    public static void set(ElementType type, Object array, int at, @Nullable Object value) {
        if (value instanceof Double || value instanceof Float) {
            setDouble(type, array, at, ((Number) value).doubleValue());
        } else if (isWhole(value)) {
            setLong(type, array, at, ((Number) requireNonNull(value)).longValue());
        } else if (value instanceof Boolean flag) {
            setLong(type, array, at, flag ? 1 : 0);
        } else if (value instanceof BigInteger number) {
            if (number.bitLength() >= Long.SIZE) {
                throw BadValue.inexact(number, type);
            }
            setLong(type, array, at, number.longValue());
        } else if (value instanceof BigDecimal number) {
            setDecimal(type, array, at, number);
        } else {
            throw BadValue.notA(type, value);
        }
    }

    public static boolean isWhole(@Nullable Object value) {
        return value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte;
    }

    public static void setLong(ElementType type, Object array, int at, long value) {
        switch (type) {
            case BOOL -> ((boolean[]) array)[at] = within(value, type) == 1;
            case INT8 -> ((byte[]) array)[at] = (byte) within(value, type);
            case UINT8 -> ((byte[]) array)[at] = (byte) within(value, type);
            case INT16 -> ((short[]) array)[at] = (short) within(value, type);
            case INT32 -> ((int[]) array)[at] = (int) within(value, type);
            case INT64 -> ((long[]) array)[at] = value;
            case FLOAT32 -> ((float[]) array)[at] = (float) floating(value, type);
            case FLOAT64 -> ((double[]) array)[at] = floating(value, type);
        }
    }

    /** No widening leads to float32, so a double arrives there only on request, and takes the nearest value. */
    public static void setDouble(ElementType type, Object array, int at, double value) {
        switch (type) {
            case FLOAT64 -> ((double[]) array)[at] = value;
            case FLOAT32 -> {
                if (Float.isInfinite((float) value) && Double.isFinite(value)) {
                    throw BadValue.inexact(value, type);
                }
                ((float[]) array)[at] = (float) value;
            }
            default -> setLong(type, array, at, whole(value, type));
        }
    }

    private static void setDecimal(ElementType type, Object array, int at, BigDecimal value) {
        if (type.isFloating() && Double.isFinite(value.doubleValue())) {
            setDouble(type, array, at, value.doubleValue());
            return;
        }
        try {
            setLong(type, array, at, value.longValueExact());
        } catch (ArithmeticException e) {
            throw BadValue.inexact(value, type);
        }
    }

    public static void copy(
            ElementType from, Object source, int start, ElementType to, Object target, int at, int count) {
        if (from == to) {
            System.arraycopy(source, start, target, at, count);
        } else if (from.isFloating()) {
            for (int i = 0; i < count; i++) {
                setDouble(to, target, at + i, getDouble(from, source, start + i));
            }
        } else {
            for (int i = 0; i < count; i++) {
                setLong(to, target, at + i, getLong(from, source, start + i));
            }
        }
    }

    private static long within(long value, ElementType type) {
        if (!type.holds(value)) {
            throw BadValue.inexact(value, type);
        }
        return value;
    }

    private static long whole(double value, ElementType type) {
        if (value != Math.rint(value) || value < -0x1p63 || value >= 0x1p63) {
            throw BadValue.inexact(value, type);
        }
        return (long) value;
    }

    private static double floating(long value, ElementType type) {
        double nearest = type == ElementType.FLOAT32 ? (double) (float) value : (double) value;
        if (nearest >= 0x1p63 || (long) nearest != value) {
            throw BadValue.inexact(value, type);
        }
        return nearest;
    }

    public static int count(int[] shape) {
        long count = 1;
        for (int dimension : shape) {
            count *= dimension;
            if (dimension < 0 || count > MAX_ARRAY) {
                throw new IllegalArgumentException(
                        "A shape needs dimensions from 0 and at most 2^31 elements, got " + Arrays.toString(shape));
            }
        }
        return (int) count;
    }

    public static Class<?> primitiveOf(ElementType type) {
        return switch (type) {
            case BOOL -> boolean.class;
            case INT8, UINT8 -> byte.class;
            case INT16 -> short.class;
            case INT32 -> int.class;
            case INT64 -> long.class;
            case FLOAT32 -> float.class;
            case FLOAT64 -> double.class;
        };
    }

    public static @Nullable ElementType typeOf(Class<?> primitive) {
        for (ElementType type : ElementType.values()) {
            if (primitiveOf(type) == primitive) {
                return type;
            }
        }
        return null;
    }

    /** Returns the elements at these indices, of any array. */
    public static Object pick(Object array, int[] indices) {
        Object picked = Array.newInstance(array.getClass().getComponentType(), indices.length);
        pick(array, indices, indices.length, picked, 0);
        return picked;
    }

    /** Puts the elements at the first so many indices into another array. */
    public static void pick(Object array, int[] indices, int count, Object picked, int at) {
        if (array instanceof float[] from && picked instanceof float[] to) {
            for (int i = 0; i < count; i++) {
                to[at + i] = from[indices[i]];
            }
        } else if (array instanceof int[] from && picked instanceof int[] to) {
            for (int i = 0; i < count; i++) {
                to[at + i] = from[indices[i]];
            }
        } else if (array instanceof long[] from && picked instanceof long[] to) {
            for (int i = 0; i < count; i++) {
                to[at + i] = from[indices[i]];
            }
        } else if (array instanceof double[] from && picked instanceof double[] to) {
            for (int i = 0; i < count; i++) {
                to[at + i] = from[indices[i]];
            }
        } else {
            for (int i = 0; i < count; i++) {
                System.arraycopy(array, indices[i], picked, at + i, 1);
            }
        }
    }

    /** Puts each run of {@code width} elements of any array at an index of another, counted in such runs. */
    public static void scatter(Object array, int[] indices, int width, Object target) {
        if (array instanceof float[] from && target instanceof float[] to && width <= NARROW) {
            for (int column = 0; column < width; column++) {
                for (int i = 0; i < indices.length; i++) {
                    to[indices[i] * width + column] = from[i * width + column];
                }
            }
        } else if (width == 1 && array instanceof long[] from && target instanceof long[] to) {
            for (int i = 0; i < indices.length; i++) {
                to[indices[i]] = from[i];
            }
        } else if (width == 1 && array instanceof double[] from && target instanceof double[] to) {
            for (int i = 0; i < indices.length; i++) {
                to[indices[i]] = from[i];
            }
        } else {
            for (int i = 0; i < indices.length; i++) {
                System.arraycopy(array, i * width, target, indices[i] * width, width);
            }
        }
    }

    /** Returns any array with this length: the same one if it has that. */
    public static Object resized(Object array, int length) {
        if (Array.getLength(array) == length) {
            return array;
        }
        Object resized = Array.newInstance(array.getClass().getComponentType(), length);
        System.arraycopy(array, 0, resized, 0, Math.min(length, Array.getLength(array)));
        return resized;
    }

    /** Returns the length to give an array that needs room for so many elements. */
    public static int grown(int length, long needed) {
        if (needed > MAX_ARRAY) {
            throw new DataException("One column of a batch holds at most 2^31 numbers or bytes; use smaller batches");
        }
        return (int) Math.min(MAX_ARRAY, Math.max(needed, 2L * length));
    }
}
