package dev.millrace.files.internal.jsonl;

import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.text.DateEvidence;
import dev.millrace.files.internal.text.Doubts;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.rows.internal.storage.TextStorage;
import dev.millrace.rows.internal.text.DateReader;
import dev.millrace.rows.internal.text.Dates;
import dev.millrace.rows.internal.text.Markers;
import java.math.BigInteger;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Finds the places in JSON rows where every string is a date, or a marker among dates, numbers or booleans. One node stands for one key, or for a list's items. */
final class JsonTexts {
    private final Map<String, JsonTexts> fields = new HashMap<>();
    private @Nullable JsonTexts items;
    private final DateEvidence dates = new DateEvidence();
    private boolean hasOtherText;

    /** What holds the values that are no text. */
    private ColumnType others = ColumnType.NULL;

    /** See {@link Doubts#add}. */
    interface Doubted {
        void accept(String path, String problem, boolean ofType);
    }

    void addValue(@Nullable Object value) {
        if (value instanceof String text) {
            hasOtherText = hasOtherText || !(dates.add(text) || Markers.isUsual(text));
        } else if (value instanceof List<?> list) {
            addOther(ColumnType.OBJECT);
            list.forEach(items()::addValue);
        } else if (value instanceof Map<?, ?> map) {
            addOther(ColumnType.OBJECT);
            map.forEach((key, field) -> field((String) key).addValue(field));
        } else if (value != null) {
            addOther(
                    value instanceof Boolean
                            ? ColumnType.BOOL
                            : value instanceof Double
                                    ? ColumnType.FLOAT64
                                    : value instanceof BigInteger ? ColumnType.OBJECT : ColumnType.INT64);
        }
    }

    private void addOther(ColumnType type) {
        others = ColumnType.widen(others, type);
    }

    void add(Storage values) {
        if (!(values instanceof TextStorage)) {
            addOther(
                    values.type().layout() != null || values.type().equals(ColumnType.NULL)
                            ? values.type()
                            : ColumnType.OBJECT);
        }
        if (values instanceof TextStorage text) {
            for (int row = 0; row < text.size() && !hasOtherText; row++) {
                hasOtherText = !text.isMissing(row)
                        && !dates.add(text.utf8(), text.offsets()[row], text.offsets()[row + 1])
                        && !Markers.isUsual(text.value(row));
            }
        } else if (values instanceof ListStorage list) {
            items().add(list.items());
        } else if (values instanceof StructStorage struct) {
            for (int i = 0; i < struct.fields.length; i++) {
                field(struct.schema.names().get(i)).add(struct.fields[i]);
            }
        }
    }

    void merge(JsonTexts other) {
        hasOtherText |= other.hasOtherText;
        dates.merge(other.dates);
        addOther(other.others);
        other.fields.forEach((name, field) -> field(name).merge(field));
        if (other.items != null) {
            items().merge(other.items);
        }
    }

    /** Returns the type with timestamps for strings that are all dates, and with every struct in order of name. */
    ColumnType refine(ColumnType type, String path, FileOptions options, Doubted doubts) {
        if (type instanceof ColumnType.ListOf list) {
            return new ColumnType.ListOf(items().refine(list.item(), path, options, doubts));
        }
        if (type instanceof ColumnType.Struct struct) {
            Map<String, ColumnType> refined = new TreeMap<>(struct.fields().toMap());
            refined.replaceAll((key, inner) -> field(key).refine(inner, path + "." + key, options, doubts));
            return new ColumnType.Struct(Schema.of(refined));
        }
        boolean hasDates = !dates.type().equals(ColumnType.NULL);
        if (hasOtherText || !type.equals(hasDates ? ColumnType.STRING : ColumnType.OBJECT)) {
            return type;
        }
        dates.doubt(dates.rules(options, dates))
                .ifPresent(doubt -> doubts.accept(path, doubt, dates.type().equals(ColumnType.OBJECT)));
        return hasDates ? dates.type() : others;
    }

    /** Returns the values with times in place of strings where the type has a timestamp. */
    Storage convert(Storage values, ColumnType type, FileOptions options) {
        if (type instanceof ColumnType.Timestamp time && values instanceof TextStorage text) {
            DateReader reader = new DateReader(time, dates.rules(options, dates));
            BitSet missing = (BitSet) text.missing().clone();
            long[] counts = new long[text.size()];
            for (int row = 0; row < counts.length; row++) {
                int from = text.offsets()[row];
                int to = text.offsets()[row + 1];
                if (from == to || Markers.isUsual(text.utf8(), from, to)) {
                    missing.set(row);
                } else {
                    counts[row] = reader.count(text.utf8(), from, to);
                }
            }
            return new DenseStorage(time, counts.length, counts, missing);
        }
        if (type instanceof ColumnType.ListOf list && values instanceof ListStorage lists && items != null) {
            return new ListStorage(
                    lists.offsets(), items.convert(lists.items(), list.item(), options), lists.missing());
        }
        if (type instanceof ColumnType.Struct wanted && values instanceof StructStorage struct) {
            Map<String, Storage> converted = new LinkedHashMap<>();
            for (String name : struct.schema.names()) {
                JsonTexts node = fields.get(name);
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
            return text.isEmpty() || Markers.isUsual(text) ? null : Dates.parse(text, dates.rules(options, dates));
        }
        if (type instanceof ColumnType.ListOf list && value instanceof List<?> values && items != null) {
            JsonTexts node = items;
            return values.stream()
                    .map(item -> node.convertValue(item, list.item(), options))
                    .toList();
        }
        if (type instanceof ColumnType.Struct struct && value instanceof Map<?, ?> map) {
            Map<Object, @Nullable Object> converted = new HashMap<>(map);
            converted.replaceAll((key, field) -> {
                JsonTexts node = fields.get(key);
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

    JsonTexts field(String name) {
        return fields.computeIfAbsent(name, unused -> new JsonTexts());
    }

    private JsonTexts items() {
        items = items == null ? new JsonTexts() : items;
        return items;
    }
}
