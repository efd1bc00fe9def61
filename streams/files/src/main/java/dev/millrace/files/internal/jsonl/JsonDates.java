package dev.millrace.files.internal.jsonl;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.text.DateEvidence;
import dev.millrace.files.internal.text.DateReader;
import dev.millrace.files.internal.text.Dates;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.rows.internal.storage.TextStorage;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds the places in JSON rows where every string is a date. One node stands for one key, or for a list's items. */
final class JsonDates {
    private final Map<String, JsonDates> fields = new HashMap<>();
    private @Nullable JsonDates items;
    private final DateEvidence dates = new DateEvidence();
    private boolean hasOtherText;

    void addValue(@Nullable Object value) {
        if (value instanceof String text) {
            hasOtherText = hasOtherText || !dates.add(text);
        } else if (value instanceof List<?> list) {
            list.forEach(items()::addValue);
        } else if (value instanceof Map<?, ?> map) {
            map.forEach((key, field) -> field((String) key).addValue(field));
        }
    }

    void add(Storage values) {
        if (values instanceof TextStorage text) {
            for (int row = 0; row < text.size() && !hasOtherText; row++) {
                hasOtherText =
                        !text.isMissing(row) && !dates.add(text.utf8(), text.offsets()[row], text.offsets()[row + 1]);
            }
        } else if (values instanceof ListStorage list) {
            items().add(list.items());
        } else if (values instanceof StructStorage struct) {
            for (int i = 0; i < struct.fields.length; i++) {
                field(struct.schema.names().get(i)).add(struct.fields[i]);
            }
        }
    }

    void merge(JsonDates other) {
        hasOtherText |= other.hasOtherText;
        dates.merge(other.dates);
        other.fields.forEach((name, field) -> field(name).merge(field));
        if (other.items != null) {
            items().merge(other.items);
        }
    }

    /** Returns the type with timestamps for strings that are all dates, and with every struct in order of name. */
    ColumnType refine(ColumnType type, String name, DataFile file) {
        if (type instanceof ColumnType.ListOf list) {
            return new ColumnType.ListOf(items().refine(list.item(), name, file));
        }
        if (type instanceof ColumnType.Struct struct) {
            Map<String, ColumnType> refined = new TreeMap<>(struct.fields().toMap());
            refined.replaceAll((key, inner) -> field(key).refine(inner, key, file));
            return new ColumnType.Struct(Schema.of(refined));
        }
        return type.equals(ColumnType.STRING) && !hasOtherText ? dates.type(name, file) : type;
    }

    /** Returns the values with times in place of strings where the type has a timestamp. */
    Storage convert(Storage values, ColumnType type, FileOptions options) {
        if (type instanceof ColumnType.Timestamp time && values instanceof TextStorage text) {
            DateReader reader = new DateReader(time, dates.order(options, dates), options.dateOrder() != null);
            long[] counts = new long[text.size()];
            for (int row = 0; row < counts.length; row++) {
                counts[row] = text.isMissing(row)
                        ? 0
                        : reader.count(text.utf8(), text.offsets()[row], text.offsets()[row + 1]);
            }
            return new DenseStorage(time, counts.length, counts, text.missing());
        }
        if (type instanceof ColumnType.ListOf list && values instanceof ListStorage lists && items != null) {
            return new ListStorage(
                    lists.offsets(), items.convert(lists.items(), list.item(), options), lists.missing());
        }
        if (type instanceof ColumnType.Struct wanted && values instanceof StructStorage struct) {
            Map<String, Storage> converted = new LinkedHashMap<>();
            for (String name : struct.schema.names()) {
                JsonDates node = fields.get(name);
                Storage field = struct.fields[converted.size()];
                converted.put(
                        name,
                        node == null || !wanted.fields().has(name)
                                ? field
                                : node.convert(field, wanted.fields().type(name), options));
            }
            return StructStorage.of(converted, struct.size(), struct.missing);
        }
        return values;
    }

    /** Like {@link #convert}, for one row as a map. */
    @Nullable
    Object convertValue(@Nullable Object value, ColumnType type, FileOptions options) {
        if (type instanceof ColumnType.Timestamp && value instanceof String text) {
            return Dates.parse(text, dates.order(options, dates), options.dateOrder() != null);
        }
        if (type instanceof ColumnType.ListOf list && value instanceof List<?> values && items != null) {
            JsonDates node = items;
            return values.stream()
                    .map(item -> node.convertValue(item, list.item(), options))
                    .toList();
        }
        if (type instanceof ColumnType.Struct struct && value instanceof Map<?, ?> map) {
            Map<Object, @Nullable Object> converted = new HashMap<>(map);
            converted.replaceAll((key, field) -> {
                JsonDates node = fields.get(key);
                return node == null || !struct.fields().has((String) key)
                        ? field
                        : node.convertValue(field, struct.fields().type((String) key), options);
            });
            return converted;
        }
        return value;
    }

    /** Makes sure that {@link #convert} finds a node for every place in a declared type. */
    void cover(ColumnType type) {
        if (type instanceof ColumnType.ListOf list) {
            items().cover(list.item());
        } else if (type instanceof ColumnType.Struct struct) {
            struct.fields().toMap().forEach((name, inner) -> field(name).cover(inner));
        }
    }

    private JsonDates field(String name) {
        return fields.computeIfAbsent(name, unused -> new JsonDates());
    }

    private JsonDates items() {
        items = items == null ? new JsonDates() : items;
        return items;
    }
}
