package dev.millrace.streams.internal.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** Refuses an object that has keys, none of which its Java type takes. It would otherwise be a row of nulls. */
record UnmatchedKeys(Class<?> type, List<String> fields) {
    private static final int SHOWN = 8;

    /** Looks at a value that Jackson has been given, if it is an object. */
    void check(JsonParser parser) throws IOException {
        List<String> keys = new ArrayList<>();
        if (fields.isEmpty() || parser.nextToken() != JsonToken.START_OBJECT) {
            return;
        }
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            if (fields.contains(key)) {
                return;
            }
            keys.add(key);
            parser.nextToken();
            parser.skipChildren();
        }
        if (!keys.isEmpty()) {
            throw new DataException("none of the keys %s is a field of %s, which has %s; %s"
                    .formatted(shown(keys), type.getSimpleName(), shown(fields), likelyCause(keys)));
        }
    }

    private String likelyCause(List<String> keys) {
        if (keys.contains("payload")) {
            return "this looks like Kafka Connect's envelope, so set unwrap(Envelope.CONNECT), or unwrap(Envelope.DEBEZIUM) for change events";
        }
        if (keys.contains("after")) {
            return "this looks like a Debezium change event, so set unwrap(Envelope.DEBEZIUM)";
        }
        return keys.stream()
                        .map(UnmatchedKeys::letters)
                        .anyMatch(key ->
                                fields.stream().map(UnmatchedKeys::letters).anyMatch(key::equals))
                ? "they differ in case or underscores, so spell the fields as the keys are, or use @JsonProperty"
                : "check the topic, and the names of the fields";
    }

    private static String letters(String name) {
        return name.replaceAll("[_-]", "").toLowerCase(Locale.ROOT);
    }

    private static String shown(List<String> names) {
        return names.stream()
                .limit(SHOWN)
                .map(Shown::value)
                .collect(Collectors.joining(", ", "[", names.size() > SHOWN ? ", ...]" : "]"));
    }
}
