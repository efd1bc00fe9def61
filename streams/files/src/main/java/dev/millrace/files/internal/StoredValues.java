package dev.millrace.files.internal;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.ObjectStorage;
import dev.millrace.rows.internal.storage.Storage;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.BitSet;
import java.util.Locale;
import java.util.UUID;
import java.util.stream.IntStream;

/** The rules that all binary formats share, so that the same data has the same types in each. */
public final class StoredValues {
    private static final int LONG_DIGITS = 18;
    private static final int DOUBLE_DIGITS = 15;

    private StoredValues() {}

    /** Returns the type that holds every decimal of so many digits, of which {@code scale} follow the point. */
    public static ColumnType decimalType(int digits, int scale) {
        return scale == 0 && digits <= LONG_DIGITS
                ? ColumnType.INT64
                : digits <= DOUBLE_DIGITS ? ColumnType.FLOAT64 : ColumnType.STRING;
    }

    /** Returns uint64 values as int64. Those past its range stay objects, which the table's type then refuses one by one. */
    public static Storage unsigned(long[] values, BitSet missing, boolean asText) {
        if (!asText && IntStream.range(0, values.length).allMatch(row -> values[row] >= 0 || missing.get(row))) {
            return new DenseStorage(ColumnType.INT64, values.length, values, missing);
        }
        return new ObjectStorage(
                ColumnType.OBJECT,
                IntStream.range(0, values.length)
                        .mapToObj(row -> missing.get(row) ? null : new BigInteger(Long.toUnsignedString(values[row])))
                        .toArray());
    }

    /** Reads numbers of a stored kind at the buffer's position, as the narrowest elements that hold them. uint64 comes bit for bit. */
    public static Object numbers(ByteBuffer bytes, NumberKind kind, int count) {
        if (kind.bytes() == kind.element().bytes()) {
            return Tensor.read(bytes, kind.element(), count).array();
        }
        Object wider = Elements.allocate(kind.element(), count);
        for (int i = 0; i < count; i++) {
            if (wider instanceof float[] floats) {
                floats[i] = floatOf(bytes.getShort());
            } else if (wider instanceof int[] ints) {
                ints[i] = bytes.getChar();
            } else {
                ((long[]) wider)[i] = Integer.toUnsignedLong(bytes.getInt());
            }
        }
        return wider;
    }

    /** Numbers of so many bytes, and the elements that they become. */
    public record NumberKind(int bytes, ElementType element, boolean isUnsigned) {
        public static NumberKind whole(int bytes, boolean signed) {
            return new NumberKind(
                    bytes,
                    switch (bytes) {
                        case 1 -> signed ? ElementType.INT8 : ElementType.UINT8;
                        case 2 -> signed ? ElementType.INT16 : ElementType.INT32;
                        case 4 -> signed ? ElementType.INT32 : ElementType.INT64;
                        case 8 -> ElementType.INT64;
                        default -> throw new DataException("it has whole numbers of " + bytes + " bytes");
                    },
                    !signed);
        }

        public static NumberKind floating(int bytes) {
            if (bytes != 2 && bytes != 4 && bytes != 8) {
                throw new DataException("it has floats of " + bytes + " bytes");
            }
            return new NumberKind(bytes, bytes == 8 ? ElementType.FLOAT64 : ElementType.FLOAT32, false);
        }

        public boolean mayOverflow() {
            return isUnsigned && bytes == Long.BYTES;
        }
    }

    /** Reads a float of 16 bits. */
    public static float floatOf(short half) {
        int exponent = half >> 10 & 0x1F;
        int fraction = half & 0x3FF;
        float size = exponent == 0x1F
                ? (fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN)
                : exponent == 0
                        ? Math.scalb((float) fraction, -24)
                        : Math.scalb((float) (fraction + 0x400), exponent - 25);
        return half < 0 ? -size : size;
    }

    /** Writes the 16 bytes of a UUID as its usual text. */
    public static String uuid(byte[] bytes) {
        ByteBuffer halves = ByteBuffer.wrap(bytes);
        return new UUID(halves.getLong(0), halves.getLong(Long.BYTES)).toString();
    }

    /** Writes a time of day as SQL does. */
    public static String timeOfDay(long nanos) {
        Duration time = Duration.ofNanos(nanos);
        return String.format(
                        Locale.ROOT,
                        "%02d:%02d:%02d.%09d",
                        time.toHours(),
                        time.toMinutesPart(),
                        time.toSecondsPart(),
                        time.toNanosPart())
                .replaceFirst("\\.?0*$", "");
    }
}
