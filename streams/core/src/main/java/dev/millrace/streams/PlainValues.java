package dev.millrace.streams;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.millrace.internal.Envelope;
import dev.millrace.rows.DataException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The Java values that another process can be given exactly as they are: bytes, and what JSON has. */
final class PlainValues {
    private PlainValues() {}

    /** Each value is an array of a letter for its class, and its content. */
    static JsonNode write(@Nullable Object value, Envelope out) {
        ArrayNode json = JsonNodeFactory.instance.arrayNode();
        if (value instanceof List<?> items) {
            items.forEach(item -> json.add(write(item, out)));
            return json.insert(0, "a");
        }
        if (value instanceof Map<?, ?> map) {
            map.forEach((key, field) -> json.add(write(key, out)).add(write(field, out)));
            return json.insert(0, "m");
        }
        if (value instanceof byte[] bytes) {
            return json.add("y").add(out.add(ByteBuffer.wrap(bytes)));
        }
        String letter = value == null
                ? "n"
                : value instanceof String
                        ? "s"
                        : value instanceof Integer
                                ? "i"
                                : value instanceof Long
                                        ? "l"
                                        : value instanceof Double ? "d" : value instanceof Boolean ? "b" : null;
        if (letter == null) {
            throw new DataException(
                    "The source gives a " + requireNonNull(value).getClass().getSimpleName()
                            + ", and no object is sent to a worker; read bytes, text or untyped JSON, and make objects in a map");
        }
        return json.add(letter).add(String.valueOf(value));
    }

    static List<?> read(JsonNode list, Envelope in) {
        return list.valueStream().skip(1).map(item -> value(item, in)).collect(Collectors.toCollection(ArrayList::new));
    }

    private static @Nullable Object value(JsonNode json, Envelope in) {
        String text = json.path(1).asText();
        return switch (json.get(0).asText()) {
            case "a" -> read(json, in);
            case "m" -> {
                Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
                for (int i = 1; i < json.size(); i += 2) {
                    map.put(value(json.get(i), in), value(json.get(i + 1), in));
                }
                yield map;
            }
            case "y" -> in.bytes(json.get(1).intValue());
            case "s" -> text;
            case "i" -> Integer.valueOf(text);
            case "l" -> Long.valueOf(text);
            case "d" -> Double.valueOf(text);
            case "b" -> Boolean.valueOf(text);
            default -> null;
        };
    }
}
