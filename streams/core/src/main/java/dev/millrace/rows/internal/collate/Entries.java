package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A map whose keys are open-ended is held as a list of its entries, as Parquet and Arrow hold it. */
public final class Entries {
    public static final String KEY = "key";
    public static final String VALUE = "value";

    private record Entry(@Nullable Object key, @Nullable Object value) {}

    private Entries() {}

    public static ColumnType.ListOf typeOf(ColumnType keys, ColumnType values) {
        return new ColumnType.ListOf(new ColumnType.Struct(Schema.of(KEY, keys).with(VALUE, values)));
    }

    public static boolean areIn(ColumnType type) {
        return type instanceof ColumnType.ListOf list && isEntry(list.item());
    }

    /** Takes a type that entries {@linkplain #areIn are in}. */
    public static ColumnType valuesIn(ColumnType map) {
        return ((ColumnType.Struct) ((ColumnType.ListOf) map).item()).fields().type(VALUE);
    }

    static boolean isEntry(ColumnType type) {
        return type instanceof ColumnType.Struct struct
                && struct.fields().names().equals(List.of(KEY, VALUE));
    }

    static List<?> of(Map<?, ?> map) {
        return map.entrySet().stream()
                .map(entry -> new Entry(entry.getKey(), entry.getValue()))
                .toList();
    }
}
