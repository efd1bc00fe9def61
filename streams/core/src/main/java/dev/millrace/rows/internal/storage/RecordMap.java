package dev.millrace.rows.internal.storage;

import java.io.Serializable;
import java.util.AbstractMap;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A decoded record as a modifiable map that keeps its order. It shares its keys with other records, so a shuffle window of them costs the
 * collector a fraction of what hash maps do. Whatever needs more than an array of values turns it into one of those.
 */
public final class RecordMap extends AbstractMap<String, @Nullable Object> implements Serializable {
    private static final long serialVersionUID = 1;

    private final transient Keys keys;
    private final transient @Nullable Object[] values;
    private transient volatile @Nullable Map<String, @Nullable Object> general;

    /** Distinct keys, in order. */
    public static final class Keys {
        public final List<String> names;
        private final Map<String, Integer> positions = new HashMap<>();

        /** Whether the record was JSON, which writes times as text. */
        private final boolean ofJson;

        public Keys(List<String> names, boolean ofJson) {
            this.ofJson = ofJson;
            this.names = List.copyOf(names);
            names.forEach(name -> positions.put(name, positions.size()));
        }
    }

    /** It keeps the array. */
    public RecordMap(Keys keys, @Nullable Object[] values) {
        this.keys = keys;
        this.values = values;
    }

    public static boolean isJson(@Nullable Object row) {
        return row instanceof RecordMap map && map.keys.ofJson;
    }

    /** Returns its keys, or null once it has become a hash map. */
    public @Nullable Keys sharedKeys() {
        return general == null ? keys : null;
    }

    /** Returns the values under the {@link #sharedKeys}. */
    public List<@Nullable Object> valuesInOrder() {
        return Arrays.asList(values);
    }

    @Override
    public int size() {
        return general == null ? values.length : general().size();
    }

    @Override
    public boolean containsKey(@Nullable Object key) {
        return general == null ? keys.positions.containsKey(key) : general().containsKey(key);
    }

    @Override
    public @Nullable Object get(@Nullable Object key) {
        if (general != null) {
            return general().get(key);
        }
        Integer position = keys.positions.get(key);
        return position == null ? null : values[position];
    }

    @Override
    public @Nullable Object put(String key, @Nullable Object value) {
        Integer position = general == null ? keys.positions.get(key) : null;
        if (position == null) {
            return general().put(key, value);
        }
        Object old = values[position];
        values[position] = value;
        return old;
    }

    @Override
    public @Nullable Object remove(@Nullable Object key) {
        return general().remove(key);
    }

    @Override
    public Set<Entry<String, @Nullable Object>> entrySet() {
        return general().entrySet();
    }

    private synchronized Map<String, @Nullable Object> general() {
        Map<String, @Nullable Object> map = general;
        if (map == null) {
            map = new LinkedHashMap<>();
            for (int i = 0; i < values.length; i++) {
                map.put(keys.names.get(i), values[i]);
            }
            general = map;
        }
        return map;
    }

    @SuppressWarnings("UnusedMethod") // Serialization calls it.
    private Object writeReplace() {
        return general();
    }
}
