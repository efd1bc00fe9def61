package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.rows.internal.storage.RecordMap;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The plan for maps with one set of keys, whose values are of fixed kinds or missing. Fields are in order of name, so
 * neither the map's own order nor which thread saw it first can matter.
 */
final class MapPlan extends RowPlan {
    private final Map<String, Integer> positions = new HashMap<>();
    private final Kind[] kinds;
    /** The class that each field was planned with: a value of that class passes without a look-up. */
    private final @Nullable Class<?>[] classes;

    private MapPlan(Schema fields, Collection<@Nullable Object> values) {
        super(fields);
        fields.names().forEach(name -> positions.put(name, positions.size()));
        kinds = values.stream().map(Kind::of).toArray(Kind[]::new);
        classes = values.stream()
                .map(value -> value == null || value instanceof Tensor ? null : value.getClass())
                .toArray(Class<?>[]::new);
    }

    static @Nullable MapPlan of(Map<?, ?> map) {
        Limits.checkColumnCount(map.size());
        Map<String, @Nullable Object> values = new TreeMap<>();
        Map<String, ColumnType> fields = new TreeMap<>();
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            if (!(entry.getKey() instanceof String key) || fields.put(key, ColumnType.NULL) != null) {
                return null;
            }
            values.put(key, entry.getValue());
        }
        return new MapPlan(Schema.of(fields), values.values());
    }

    @Override
    boolean read(Object row, @Nullable Object[] values) {
        if (!(row instanceof Map<?, ?> map) || map.size() != kinds.length) {
            return false;
        }
        RecordMap.Keys keys = map instanceof RecordMap decoded ? decoded.sharedKeys() : null;
        if (keys != null) {
            List<@Nullable Object> own = ((RecordMap) map).valuesInOrder();
            for (int i = 0; i < kinds.length; i++) {
                if (!read(keys.names.get(i), own.get(i), values)) {
                    return false;
                }
            }
            return true;
        }
        for (Map.Entry<?, ?> entry : map.entrySet()) {
            if (!read(entry.getKey(), entry.getValue(), values)) {
                return false;
            }
        }
        return true;
    }

    private boolean read(@Nullable Object key, @Nullable Object value, @Nullable Object[] values) {
        Integer field = positions.get(key);
        if (field == null || !accepts(field, value)) {
            return false;
        }
        values[field] = value;
        return true;
    }

    private boolean accepts(int field, @Nullable Object value) {
        return value == null
                || value.getClass() == classes[field]
                || Kind.of(value).equals(kinds[field]);
    }

    @Override
    Kind kind(int field) {
        return kinds[field];
    }

    @Override
    String failedGuard(Object row) {
        if (!(row instanceof Map<?, ?> map)) {
            return "class: a map became " + row.getClass().getName();
        }
        Set<String> keys = map.keySet().stream().map(String::valueOf).collect(Collectors.toCollection(TreeSet::new));
        List<String> added = keys.stream().filter(key -> !fields.has(key)).toList();
        List<String> removed =
                fields.names().stream().filter(key -> !keys.contains(key)).toList();
        if (!added.isEmpty() || !removed.isEmpty()) {
            return "keys: added " + added + ", removed " + removed;
        }
        return IntStream.range(0, kinds.length)
                .filter(field -> !accepts(field, map.get(fields.names().get(field))))
                .mapToObj(field -> "type of \"%s\": %s became %s"
                        .formatted(
                                fields.names().get(field),
                                kinds[field].label(),
                                Kind.of(map.get(fields.names().get(field))).label()))
                .collect(Collectors.joining("; "));
    }
}
