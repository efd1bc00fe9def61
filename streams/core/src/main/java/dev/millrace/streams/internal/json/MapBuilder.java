package dev.millrace.streams.internal.json;

import dev.millrace.rows.internal.storage.RecordMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Makes maps of the objects at one place. Those with the same keys in the same order share them. */
final class MapBuilder {
    private final JsonKeys keys;
    private final List<String> names = new ArrayList<>();
    private final List<@Nullable Object> values = new ArrayList<>();
    private final Map<List<String>, RecordMap.Keys> knownKeys = new HashMap<>();
    private RecordMap.@Nullable Keys lastKeys;

    MapBuilder(JsonKeys keys) {
        this.keys = keys;
    }

    Map<String, @Nullable Object> read(JsonCursor in) {
        names.clear();
        values.clear();

        for (JsonKeys.Key key = keys.first(in); key != null; key = keys.next(key, in)) {
            if (key.reader == null) {
                in.skipValue();
            } else {
                names.add(key.name);
                values.add(key.reader.readOrNull(in));
            }
        }
        return new RecordMap(sharedKeys(), values.toArray());
    }

    private RecordMap.Keys sharedKeys() {
        if (lastKeys == null || !names.equals(lastKeys.names)) {
            lastKeys = knownKeys.get(names);
        }
        if (lastKeys == null) {
            // Keys that were too many to remember have not been checked.
            Set<String> distinct = new HashSet<>();
            names.stream().filter(name -> !distinct.add(name)).findFirst().ifPresent(name -> {
                throw JsonKeys.duplicate(name);
            });
            lastKeys = new RecordMap.Keys(names, true);
            knownKeys.put(lastKeys.names, lastKeys);
        }
        return lastKeys;
    }
}
