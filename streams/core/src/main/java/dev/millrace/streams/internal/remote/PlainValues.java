package dev.millrace.streams.internal.remote;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.WithColumns;
import dev.millrace.rows.internal.codec.Envelope;
import dev.millrace.rows.internal.collate.Collator;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The Java values that another process can be given exactly as they are: scalars, bytes, and lists and maps of them. */
public final class PlainValues {
    /** The classes whose {@code toString} loses nothing, and what reads it back. */
    private static final Map<Class<?>, Function<String, Object>> SCALARS = Map.ofEntries(
            Map.entry(String.class, text -> text),
            Map.entry(Boolean.class, Boolean::valueOf),
            Map.entry(Byte.class, Byte::valueOf),
            Map.entry(Short.class, Short::valueOf),
            Map.entry(Integer.class, Integer::valueOf),
            Map.entry(Long.class, Long::valueOf),
            Map.entry(Float.class, Float::valueOf),
            Map.entry(Double.class, Double::valueOf),
            Map.entry(BigInteger.class, BigInteger::new),
            Map.entry(BigDecimal.class, BigDecimal::new),
            Map.entry(UUID.class, UUID::fromString),
            Map.entry(Instant.class, Instant::parse),
            Map.entry(LocalDate.class, LocalDate::parse),
            Map.entry(LocalTime.class, LocalTime::parse),
            Map.entry(LocalDateTime.class, LocalDateTime::parse),
            Map.entry(OffsetDateTime.class, OffsetDateTime::parse),
            Map.entry(ZonedDateTime.class, ZonedDateTime::parse));

    private static final Map<String, Function<String, Object>> BY_NAME = SCALARS.entrySet().stream()
            .collect(Collectors.toMap(scalar -> scalar.getKey().getSimpleName(), Map.Entry::getValue));

    private PlainValues() {}

    /** Each value is an array of its kind, and its content. */
    static JsonNode write(@Nullable Object value, Envelope out) {
        ArrayNode json = JsonNodeFactory.instance.arrayNode();
        if (value == null) {
            return json.add("null");
        }
        if (value instanceof List<?> items) {
            json.add("list");
            items.forEach(item -> json.add(write(item, out)));
            return json;
        }
        if (value instanceof Map<?, ?> map) {
            json.add("map");
            map.forEach((key, field) -> json.add(write(key, out)).add(write(field, out)));
            return json;
        }
        if (value instanceof WithColumns<?> with) {
            return json.add("with").add(write(with.value(), out)).add(write(with.columns(), out));
        }
        if (value instanceof Row row) {
            return json.add("row").add(out.add(Collator.standard().toRows(List.of(row))));
        }
        if (value instanceof byte[] bytes) {
            return json.add("bytes").add(out.add(ByteBuffer.wrap(bytes)));
        }
        if (!SCALARS.containsKey(value.getClass())) {
            throw new DataException(
                    "The source gives a " + value.getClass().getSimpleName()
                            + ", and no object is sent to a worker; read bytes, text or untyped JSON, and make objects in a map");
        }
        return json.add(value.getClass().getSimpleName()).add(value.toString());
    }

    static List<?> read(JsonNode list, Envelope in) {
        return list.valueStream().skip(1).map(item -> value(item, in)).collect(Collectors.toCollection(ArrayList::new));
    }

    @SuppressWarnings("unchecked") // The added columns were written from such a map.
    private static @Nullable Object value(JsonNode json, Envelope in) {
        String kind = json.get(0).asText();
        return switch (kind) {
            case "null" -> null;
            case "list" -> read(json, in);
            case "map" -> {
                Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
                for (int i = 1; i < json.size(); i += 2) {
                    map.put(value(json.get(i), in), value(json.get(i + 1), in));
                }
                yield map;
            }
            case "with" ->
                new WithColumns<>(requireNonNull(value(json.get(1), in)), (Map<String, @Nullable Object>)
                        requireNonNull(value(json.get(2), in)));
            case "row" -> in.table(json.get(1)).get(0);
            case "bytes" -> in.bytes(json.get(1).intValue());
            default -> requireNonNull(BY_NAME.get(kind)).apply(json.get(1).asText());
        };
    }
}
