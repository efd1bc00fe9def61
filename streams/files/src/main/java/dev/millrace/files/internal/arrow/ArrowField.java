package dev.millrace.files.internal.arrow;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.files.internal.StoredValues;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.Entries;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.rows.internal.text.TextValues;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.arrow.flatbuf.DateUnit;
import org.apache.arrow.flatbuf.Decimal;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.FloatingPoint;
import org.apache.arrow.flatbuf.Int;
import org.apache.arrow.flatbuf.Time;
import org.apache.arrow.flatbuf.Timestamp;
import org.apache.arrow.flatbuf.Type;
import org.jspecify.annotations.Nullable;

/** A column of an Arrow schema, or a part of one. Its type is the one that the same values have in Parquet. */
record ArrowField(String name, Field stored, List<ArrowField> children) {
    private static final List<TimeUnit> UNITS =
            List.of(TimeUnit.SECONDS, TimeUnit.MILLISECONDS, TimeUnit.MICROSECONDS, TimeUnit.NANOSECONDS);

    static List<ArrowField> allOf(org.apache.arrow.flatbuf.Schema schema) {
        if (schema.endianness() != 0) {
            throw new DataException("it is big-endian");
        }
        int[] count = {0};
        return IntStream.range(0, schema.fieldsLength())
                .mapToObj(i -> of(schema.fields(i), 1, count))
                .toList();
    }

    private static ArrowField of(Field field, int depth, int[] count) {
        if (depth > 2 * Limits.MAX_DEPTH || ++count[0] > 4 * Schema.MAX_COLUMNS) {
            throw new DataException("its columns are too many, or nest more than " + Limits.MAX_DEPTH + " levels deep");
        }
        return new ArrowField(
                requireNonNullElse(field.name(), ""),
                field,
                IntStream.range(0, field.childrenLength())
                        .mapToObj(i -> of(field.children(i), depth + 1, count))
                        .toList());
    }

    byte kind() {
        return stored.typeType();
    }

    /** Returns the details of its kind. */
    <T extends com.google.flatbuffers.Table> T as(T details) {
        stored.type(details);
        return details;
    }

    /** Returns {@code OBJECT} for a kind that cannot be read. */
    ColumnType type() {
        return switch (kind()) {
            case Type.Null -> ColumnType.NULL;
            case Type.Bool -> ColumnType.BOOL;
            case Type.Int, Type.FloatingPoint, Type.Duration ->
                ColumnType.dense(numbers().element());
            case Type.Utf8, Type.LargeUtf8, Type.Utf8View, Type.Time -> ColumnType.STRING;
            case Type.Binary, Type.LargeBinary, Type.BinaryView, Type.FixedSizeBinary ->
                isUuid() ? ColumnType.STRING : ColumnType.BYTES;
            case Type.Decimal ->
                StoredValues.decimalType(
                        as(new Decimal()).precision(), as(new Decimal()).scale());
            case Type.Date -> new ColumnType.Timestamp(TimeUnit.SECONDS, null);
            case Type.Timestamp ->
                new ColumnType.Timestamp(
                        unit(),
                        requireNonNullElse(as(new Timestamp()).timezone(), "").isEmpty() ? null : ZoneOffset.UTC);
            case Type.List, Type.LargeList, Type.FixedSizeList ->
                new ColumnType.ListOf(children.get(0).type());
            case Type.Map ->
                Entries.typeOf(
                        children.get(0).children.get(0).type(),
                        children.get(0).children.get(1).type());
            case Type.Struct_ -> new ColumnType.Struct(schemaOf(children));
            default -> ColumnType.OBJECT;
        };
    }

    static Schema schemaOf(List<ArrowField> fields) {
        Map<String, ColumnType> types = new LinkedHashMap<>();
        for (ArrowField field : fields) {
            if (types.put(field.name, field.type()) != null) {
                throw new DataException("it has two columns or fields of one name, " + Shown.quoted(field.name));
            }
        }
        return Schema.of(types);
    }

    StoredValues.NumberKind numbers() {
        return switch (kind()) {
            case Type.Int -> numbersOf(as(new Int()));
            case Type.FloatingPoint ->
                StoredValues.NumberKind.floating(2 << as(new FloatingPoint()).precision());
            case Type.Date ->
                StoredValues.NumberKind.whole(
                        as(new org.apache.arrow.flatbuf.Date()).unit() == DateUnit.DAY ? 4 : 8, true);
            case Type.Time -> StoredValues.NumberKind.whole(as(new Time()).bitWidth() / Byte.SIZE, true);
            default -> StoredValues.NumberKind.whole(Long.BYTES, true);
        };
    }

    static StoredValues.NumberKind numbersOf(@Nullable Int type) {
        return type == null
                ? StoredValues.NumberKind.whole(Integer.BYTES, true)
                : StoredValues.NumberKind.whole(type.bitWidth() / Byte.SIZE, type.isSigned());
    }

    TimeUnit unit() {
        return UNITS.get(
                kind() == Type.Time
                        ? as(new Time()).unit()
                        : kind() == Type.Duration
                                ? as(new org.apache.arrow.flatbuf.Duration()).unit()
                                : as(new Timestamp()).unit());
    }

    boolean isUuid() {
        return note("ARROW:extension:name").equals("arrow.uuid");
    }

    /** Returns the shape of each row's tensor, if it is one. */
    List<Integer> shape() {
        if (!note("ARROW:extension:name").equals("arrow.fixed_shape_tensor")
                || !(TextValues.json(note("ARROW:extension:metadata")) instanceof Map<?, ?> tensor)) {
            return List.of();
        }
        return ((List<?>) requireNonNull(tensor.get("shape")))
                .stream().map(Integer.class::cast).toList();
    }

    /** Returns for each axis of a tensor which of the stored ones it is, or nothing if they are stored in order. */
    List<Integer> axes() {
        return TextValues.json(note("ARROW:extension:metadata")) instanceof Map<?, ?> tensor
                        && tensor.get("permutation") instanceof List<?> axes
                ? axes.stream().map(Integer.class::cast).toList()
                : List.of();
    }

    private String note(String key) {
        return IntStream.range(0, stored.customMetadataLength())
                .mapToObj(stored::customMetadata)
                .filter(note -> key.equals(note.key()))
                .map(note -> String.valueOf(note.value()))
                .findFirst()
                .orElse("");
    }
}
