package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.WithColumns;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.ObjectStorage;
import dev.millrace.rows.internal.storage.RecordMap;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.rows.internal.text.Markers;
import dev.millrace.rows.internal.text.TextValues;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Gives a stream of JSON the types that a file of it would have. JSON has no times, so text that is all times becomes them, and markers
 * among numbers or times are missing values. A stream cannot look ahead: a column of times turns into one of text at the first other text.
 */
public final class JsonTyping {
    private JsonTyping() {}

    /** Whether any row is a decoded JSON object. What a row step has made itself goes by its Java types. */
    static boolean appliesTo(List<?> values) {
        if (values instanceof Rows || values.isEmpty()) {
            return false;
        }
        return values.stream()
                .map(row -> row instanceof WithColumns<?> joined ? joined.value() : row)
                .anyMatch(RecordMap::isJson);
    }

    /** Returns a batch with its text read, except in declared columns and in those that have held other text. */
    static Rows read(Rows collated, Schema earlier, Schema declared) {
        Map<String, Storage> columns = new LinkedHashMap<>();
        for (String name : collated.schema().names()) {
            Storage stored = collated.column(name).view().stored();
            columns.put(name, declared.has(name) ? stored : read(stored, Widening.typeIn(earlier, name)));
        }
        return StructStorage.of(columns, collated.size(), new BitSet(0)).rows(collated.origins());
    }

    private static Storage read(Storage values, ColumnType earlier) {
        boolean isNew = earlier.equals(ColumnType.NULL);
        if (values instanceof StructStorage struct && (isNew || earlier instanceof ColumnType.Struct)) {
            Schema before = earlier instanceof ColumnType.Struct type ? type.fields() : Schema.empty();
            Map<String, Storage> fields = new LinkedHashMap<>();
            struct.schema
                    .names()
                    .forEach(name ->
                            fields.put(name, read(struct.fields[fields.size()], Widening.typeIn(before, name))));
            return StructStorage.of(fields, struct.size(), struct.missing);
        }
        if (values instanceof ListStorage list && (isNew || earlier instanceof ColumnType.ListOf)) {
            return new ListStorage(
                    list.offsets(),
                    read(list.items(), earlier instanceof ColumnType.ListOf type ? type.item() : earlier),
                    list.missing());
        }
        if (values.type().equals(ColumnType.STRING) && (isNew || isScalar(earlier))) {
            Storage times = TextValues.times(values);
            // Markers alone may as well be the first words of a column of text.
            return times != null
                            && (times.type().equals(ColumnType.NULL)
                                    ? !isNew
                                    : ColumnType.widen(earlier, times.type()) instanceof ColumnType.Timestamp)
                    ? times
                    : values;
        }
        return values instanceof ObjectStorage mixed
                        && mixed.type().equals(ColumnType.OBJECT)
                        && (isNew || isScalar(earlier))
                ? withoutMarkers(mixed)
                : values;
    }

    private static Storage withoutMarkers(ObjectStorage mixed) {
        @Nullable Object[] values = mixed.values().clone();
        for (int row = 0; row < values.length; row++) {
            if (values[row] instanceof String text && Markers.isUsual(text)) {
                values[row] = null;
            } else if (!(values[row] == null || values[row] instanceof Number || values[row] instanceof Boolean)) {
                return mixed;
            }
        }
        try {
            Storage typed = ColumnBuilder.infer(values);
            return isScalar(typed.type()) ? typed : mixed;
        } catch (BadValue e) {
            return mixed;
        }
    }

    private static boolean isScalar(ColumnType type) {
        return type instanceof ColumnType.Timestamp
                || (type instanceof ColumnType.Dense dense && dense.shape().isEmpty());
    }

    /** Returns the earlier types, with text in place of times wherever a batch has other text. */
    static Schema givingWay(Schema earlier, Schema batch) {
        Map<String, ColumnType> types = earlier.toMap();
        types.replaceAll((name, type) -> givingWay(type, Widening.typeIn(batch, name)));
        return Schema.of(types).withWideIntegers(earlier.wideIntegers());
    }

    private static ColumnType givingWay(ColumnType earlier, ColumnType batch) {
        if (earlier instanceof ColumnType.Struct before && batch instanceof ColumnType.Struct now) {
            return new ColumnType.Struct(givingWay(before.fields(), now.fields()));
        }
        if (earlier instanceof ColumnType.ListOf before && batch instanceof ColumnType.ListOf now) {
            return new ColumnType.ListOf(givingWay(before.item(), now.item()));
        }
        return earlier instanceof ColumnType.Timestamp && batch.equals(ColumnType.STRING) ? batch : earlier;
    }

    /** Returns what decoded columns of this type become, if their text turns out to be times wherever the stream has had those. */
    public static ColumnType expected(ColumnType decoded, ColumnType settled) {
        if (decoded instanceof ColumnType.Struct own && settled instanceof ColumnType.Struct known) {
            Map<String, ColumnType> types = own.fields().toMap();
            types.replaceAll((name, type) -> expected(type, Widening.typeIn(known.fields(), name)));
            return new ColumnType.Struct(Schema.of(types));
        }
        if (decoded instanceof ColumnType.ListOf own && settled instanceof ColumnType.ListOf known) {
            return new ColumnType.ListOf(expected(own.item(), known.item()));
        }
        return decoded.equals(ColumnType.STRING) && settled instanceof ColumnType.Timestamp ? settled : decoded;
    }
}
