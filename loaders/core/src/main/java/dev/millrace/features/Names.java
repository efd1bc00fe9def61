package dev.millrace.features;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonValue;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Distinct strings, each numbered by its position. Stored as a JSON array. */
final class Names {
    private final List<String> list;
    private final Map<String, Integer> positions = new HashMap<>();

    @JsonCreator(mode = JsonCreator.Mode.DELEGATING)
    Names(List<String> names) {
        list = List.copyOf(names);
        list.forEach(name -> positions.put(name, positions.size()));
    }

    @JsonValue
    List<String> list() {
        return list;
    }

    int size() {
        return list.size();
    }

    /** Returns -1 for any other string. */
    int positionOf(String name) {
        return positions.getOrDefault(name, -1);
    }
}
