package dev.millrace.loaders.internal.plan;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Collects everything that decides which batch comes after a position. Speed settings do not. */
public final class Fingerprint {
    private static final String STEPS_WITH_STATE = "the number of steps with state";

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

    /** Adds what the saved state of the latest step with state is only valid for. */
    void settingsOfStep(String description) {
        put("step " + facts.get(STEPS_WITH_STATE) + " with state", description);
    }

    void stepWithState() {
        facts.merge(STEPS_WITH_STATE, "1", (count, one) -> "" + (Integer.parseInt(count) + 1));
    }

    public String rowSteps() {
        return rowSteps.toString();
    }

    public Map<String, String> toMap() {
        ofOrder("row steps", rowSteps());
        return facts;
    }
}
