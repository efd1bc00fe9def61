package dev.millrace.loaders.internal.plan;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects everything that decides which batch comes after a position. Speed settings do not. */
public final class Fingerprint {
    private final Map<String, String> facts = new LinkedHashMap<>();
    private final List<String> rowSteps = new ArrayList<>();
    private final boolean repeatable;

    /** Unless the input is {@code repeatable}, a position is only a set of rows, and how they are ordered may change. */
    Fingerprint(boolean repeatable) {
        this.repeatable = repeatable;
    }

    public void put(String name, String value) {
        facts.put(name, value);
    }

    public void ofOrder(String name, String value) {
        if (repeatable) {
            put(name, value);
        }
    }

    void rowStep(String description) {
        rowSteps.add(description);
    }

    void count(String name) {
        facts.merge(name, "1", (count, one) -> "" + (Integer.parseInt(count) + 1));
    }

    public String rowSteps() {
        return rowSteps.toString();
    }

    public Map<String, String> toMap() {
        ofOrder("row steps", rowSteps());
        return facts;
    }
}
