package dev.millrace.files.internal.parquet;

import static dev.millrace.files.internal.parquet.Conversion.asItIs;
import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.StoredValues;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.Elements;
import java.lang.reflect.Array;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.LongUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.parquet.format.ConvertedType;
import org.apache.parquet.format.LogicalType;
import org.apache.parquet.format.SchemaElement;
import org.apache.parquet.format.TimestampType;

/** Finds the {@link Conversion} of a leaf from its annotation. Files have that in a newer form, an older one, or both. */
record Conversions(SchemaElement element, String column, ColumnType declared, boolean nested) {

    private static final int MOST_DIGITS = 38;
    private static final long JULIAN_DAY_OF_1970 = 2_440_588;

    Conversion conversion() {
        Conversion own = ownConversion();
        if (nested
                || !declared.equals(ColumnType.STRING)
                || own.type().equals(ColumnType.STRING)
                || own.type().equals(ColumnType.NULL)) {
            return own;
        }
        if (own.type().equals(ColumnType.BYTES)) {
            return Conversion.UTF8;
        }
        boolean isDate = is(ConvertedType.DATE, LogicalType::isSetDATE);
        return new Conversion(ColumnType.STRING, stored -> {
            Object values = own.values().apply(stored);
            return IntStream.range(0, Array.getLength(values))
                    .mapToObj(i -> ParquetTexts.of(
                            own.type(),
                            Elements.get(requireNonNull(own.type().layout()).element(), values, i),
                            isDate))
                    .toArray();
        });
    }

    private Conversion ownConversion() {
        if (element.isSetLogicalType() && logical().isSetUNKNOWN()) {
            return new Conversion(ColumnType.NULL, stored -> new Object[Array.getLength(stored)]);
        }
        if (is(ConvertedType.DECIMAL, LogicalType::isSetDECIMAL)) {
            return decimal();
        }
        return switch (element.getType()) {
            case BOOLEAN -> asItIs(ColumnType.BOOL);
            case FLOAT -> asItIs(ColumnType.FLOAT32);
            case DOUBLE -> asItIs(ColumnType.FLOAT64);
            case INT32 -> ofInt32();
            case INT64 -> ofInt64();
            case INT96 ->
                new Conversion(
                        new ColumnType.Timestamp(TimeUnit.NANOSECONDS, null),
                        stored -> Arrays.stream((Object[]) stored)
                                .mapToLong(bytes -> nanosOf(littleEndian((byte[]) bytes)))
                                .toArray());
            case BYTE_ARRAY, FIXED_LEN_BYTE_ARRAY -> ofBinary();
        };
    }

    private Conversion ofInt32() {
        if (is(ConvertedType.DATE, LogicalType::isSetDATE)) {
            return ofLongs(new ColumnType.Timestamp(TimeUnit.SECONDS, null), TimeUnit.DAYS::toSeconds);
        }
        if (is(ConvertedType.TIME_MILLIS, LogicalType::isSetTIME)) {
            return timeOfDay(TimeUnit.MILLISECONDS);
        }
        if (isInteger(ConvertedType.UINT_32, 32, false)) {
            return ofLongs(ColumnType.INT64, value -> value & 0xFFFF_FFFFL);
        }
        ElementType narrow = isInteger(ConvertedType.INT_8, 8, true)
                ? ElementType.INT8
                : isInteger(ConvertedType.UINT_8, 8, false)
                        ? ElementType.UINT8
                        : isInteger(ConvertedType.INT_16, 16, true) ? ElementType.INT16 : ElementType.INT32;
        return narrow == ElementType.INT32
                ? asItIs(ColumnType.INT32)
                : new Conversion(
                        ColumnType.dense(narrow),
                        stored -> Tensor.of(stored).as(narrow).array());
    }

    private Conversion ofInt64() {
        ConvertedType old = element.getConverted_type();
        if (logical().isSetTIMESTAMP()
                || old == ConvertedType.TIMESTAMP_MILLIS
                || old == ConvertedType.TIMESTAMP_MICROS) {
            TimestampType type = logical().isSetTIMESTAMP() ? logical().getTIMESTAMP() : null;
            TimeUnit unit = type != null
                    ? unitOf(type.getUnit())
                    : old == ConvertedType.TIMESTAMP_MILLIS ? TimeUnit.MILLISECONDS : TimeUnit.MICROSECONDS;
            ZoneId zone = type != null && type.isIsAdjustedToUTC() ? ZoneOffset.UTC : null;
            // Saved states and fitted features have the milliseconds of lists and structs as microseconds.
            return nested && unit == TimeUnit.MILLISECONDS
                    ? ofLongs(
                            new ColumnType.Timestamp(TimeUnit.MICROSECONDS, zone),
                            millis -> Math.multiplyExact(millis, 1000))
                    : asItIs(new ColumnType.Timestamp(unit, zone));
        }
        if (is(ConvertedType.TIME_MICROS, LogicalType::isSetTIME)) {
            return timeOfDay(logical().isSetTIME() ? unitOf(logical().getTIME().getUnit()) : TimeUnit.MICROSECONDS);
        }
        if (!isInteger(ConvertedType.UINT_64, 64, false)) {
            return asItIs(ColumnType.INT64);
        }
        if (!nested && declared.equals(ColumnType.STRING)) {
            return new Conversion(
                    declared,
                    stored -> longs(stored).mapToObj(Long::toUnsignedString).toArray());
        }
        return ofLongs(ColumnType.INT64, value -> {
            if (value < 0) {
                throw new DataException(
                        Long.toUnsignedString(value) + " is past the range of int64; declare the column as a string");
            }
            return value;
        });
    }

    private Conversion ofBinary() {
        if (is(ConvertedType.UTF8, LogicalType::isSetSTRING)
                || is(ConvertedType.ENUM, LogicalType::isSetENUM)
                || is(ConvertedType.JSON, LogicalType::isSetJSON)) {
            return Conversion.UTF8;
        }
        if (logical().isSetUUID()) {
            return Conversion.ofBytes(StoredValues::uuid);
        }
        if (element.getConverted_type() == ConvertedType.INTERVAL) {
            return Conversion.ofBytes(bytes -> ParquetTexts.interval(littleEndian(bytes)));
        }
        if (!logical().isSetFLOAT16()) {
            return asItIs(ColumnType.BYTES);
        }
        return new Conversion(ColumnType.FLOAT32, stored -> {
            Object[] halves = (Object[]) stored;
            float[] floats = new float[halves.length];
            for (int i = 0; i < floats.length; i++) {
                floats[i] =
                        StoredValues.floatOf(littleEndian((byte[]) halves[i]).getShort());
            }
            return floats;
        });
    }

    private Conversion decimal() {
        int digits = logical().isSetDECIMAL() ? logical().getDECIMAL().getPrecision() : element.getPrecision();
        int scale = logical().isSetDECIMAL() ? logical().getDECIMAL().getScale() : element.getScale();
        boolean toFloats = ColumnType.contains(
                declared,
                type -> type instanceof ColumnType.Dense dense
                        && dense.element().isFloating());
        if ((digits > MOST_DIGITS && !toFloats) || scale < 0 || scale > 2 * MOST_DIGITS) {
            throw new DataException(
                    "column \"" + column
                            + "\" has decimals of more than 38 digits; set columnType(...) to float64 to round them, or columns(...) to leave it out");
        }
        Function<Object, Stream<BigDecimal>> decimals = stored -> stored instanceof Object[] items
                ? Arrays.stream(items).map(bytes -> new BigDecimal(new BigInteger((byte[]) bytes), scale))
                : longs(stored).mapToObj(unscaled -> BigDecimal.valueOf(unscaled, scale));
        boolean toText = !nested && declared.equals(ColumnType.STRING);
        boolean rounded = toFloats && (!nested || digits > MOST_DIGITS);
        ColumnType usual = StoredValues.decimalType(digits, scale);
        if (!toText
                && !rounded
                && scale == 0
                && (usual.equals(ColumnType.INT64) || declared instanceof ColumnType.Dense)) {
            return new Conversion(
                    ColumnType.INT64,
                    stored -> decimals.apply(stored)
                            .mapToLong(BigDecimal::longValueExact)
                            .toArray());
        }
        return !toText && (rounded || usual.equals(ColumnType.FLOAT64))
                ? new Conversion(
                        ColumnType.FLOAT64,
                        stored -> decimals.apply(stored)
                                .mapToDouble(BigDecimal::doubleValue)
                                .toArray())
                : new Conversion(
                        ColumnType.STRING,
                        stored -> decimals.apply(stored)
                                .map(BigDecimal::toPlainString)
                                .toArray());
    }

    private Conversion timeOfDay(TimeUnit unit) {
        String zone = logical().isSetTIME() && logical().getTIME().isIsAdjustedToUTC() ? "+00" : "";
        return new Conversion(
                ColumnType.STRING,
                stored -> longs(stored)
                        .mapToObj(count -> StoredValues.timeOfDay(unit.toNanos(count)) + zone)
                        .toArray());
    }

    private LogicalType logical() {
        return element.isSetLogicalType() ? element.getLogicalType() : new LogicalType();
    }

    private boolean is(ConvertedType old, Predicate<LogicalType> newer) {
        return element.getConverted_type() == old || newer.test(logical());
    }

    private boolean isInteger(ConvertedType old, int bits, boolean signed) {
        return is(
                old,
                type -> type.isSetINTEGER()
                        && type.getINTEGER().getBitWidth() == bits
                        && type.getINTEGER().isIsSigned() == signed);
    }

    private static TimeUnit unitOf(org.apache.parquet.format.TimeUnit unit) {
        return unit.isSetMILLIS()
                ? TimeUnit.MILLISECONDS
                : unit.isSetMICROS() ? TimeUnit.MICROSECONDS : TimeUnit.NANOSECONDS;
    }

    private static long nanosOf(ByteBuffer int96) {
        long nanos = int96.getLong();
        BigInteger all = BigInteger.valueOf(int96.getInt() - JULIAN_DAY_OF_1970)
                .multiply(BigInteger.valueOf(TimeUnit.DAYS.toNanos(1)))
                .add(BigInteger.valueOf(nanos));
        if (all.bitLength() >= Long.SIZE) {
            throw new DataException("a time is outside the years 1677 to 2262");
        }
        return all.longValue();
    }

    private static ByteBuffer littleEndian(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static LongStream longs(Object stored) {
        return stored instanceof int[] ints ? Arrays.stream(ints).asLongStream() : Arrays.stream((long[]) stored);
    }

    private static Conversion ofLongs(ColumnType type, LongUnaryOperator each) {
        return new Conversion(type, stored -> longs(stored).map(each).toArray());
    }
}
