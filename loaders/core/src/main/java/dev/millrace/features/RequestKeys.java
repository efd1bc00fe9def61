package dev.millrace.features;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.Paths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Tells a key that a request leaves out on purpose from one that is misspelt. {@code targets} are the label's column and the weights'. */
record RequestKeys(
        Map<String, Encoder> encoders, List<String> used, List<String> targets, Map<String, List<String>> fieldsUnder) {
    static final String UNWRAP =
            "; if they are in the envelope of Kafka Connect or Debezium, set unwrap(...) on the topic";

    RequestKeys(Map<String, Encoder> encoders, List<String> used, List<String> targets) {
        this(encoders, used, targets, new HashMap<>());
        Stream.concat(encoders.keySet().stream(), targets.stream())
                .forEach(name -> Paths.above(name)
                        .filter(path -> !encoders.containsKey(path))
                        .forEach(path -> fieldsUnder
                                .computeIfAbsent(path, unused -> new ArrayList<>())
                                .add(name)));
    }

    /** Returns the keys of a request, with those of the structs that were fitted by their paths. Under a null, every field is given. */
    List<String> of(Map<?, ?> request) {
        List<String> keys = new ArrayList<>();
        addKeys("", request, keys);
        return keys;
    }

    List<String> of(Schema columns) {
        return of(columns.toMap());
    }

    private void addKeys(String prefix, Map<?, ?> values, List<String> keys) {
        values.forEach((key, value) -> {
            String path = prefix.isEmpty() ? String.valueOf(key) : prefix + key;
            List<String> fields = fieldsUnder.getOrDefault(path, List.of());
            Map<?, ?> inner = value instanceof Map<?, ?> map
                    ? map
                    : value instanceof ColumnType.Struct struct
                            ? struct.fields().toMap()
                            : null;
            if (fields.isEmpty()) {
                keys.add(path);
            } else if (inner != null) {
                addKeys(path + ".", inner, keys);
            } else {
                keys.addAll(fields);
            }
        });
    }

    static boolean isEnvelope(Collection<?> keys) {
        return keys.stream().anyMatch(key -> String.valueOf(key).matches("(?s)(payload|after)(\\..*)?"));
    }

    void check(Collection<?> keys) {
        List<String> absent = used.stream().filter(name -> !keys.contains(name)).toList();
        if (absent.isEmpty()) {
            return;
        }
        List<?> unknown = keys.stream()
                .filter(key -> !encoders.containsKey(key) && !targets.contains(key))
                .toList();
        List<String> lacking = !unknown.isEmpty() || absent.size() == used.size()
                ? absent
                : absent.stream()
                        .filter(name -> requireNonNull(encoders.get(name)).wasNeverMissing())
                        .toList();
        if (absent.size() == used.size() && unknown.equals(List.of("value"))) {
            throw new DataException("A row must be a map, a Java record or a Row with the columns " + used
                    + ". To make one of a topic's bytes or a Protobuf message, use KafkaSource's decode");
        }
        if (!lacking.isEmpty()) {
            throw new DataException("The rows lack the columns " + lacking
                    + (unknown.isEmpty() ? "" : ", and have the unknown " + unknown)
                    + (isEnvelope(unknown) ? UNWRAP : "; give null for a value that is missing"));
        }
    }
}
