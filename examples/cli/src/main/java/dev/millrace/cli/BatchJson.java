package dev.millrace.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A batch as one JSON object. Timestamps are counts of their unit, bytes are hex, and NaN and infinity are strings. */
final class BatchJson {
    private static final ObjectMapper JSON = new ObjectMapper();

    private BatchJson() {}

    static JsonNode of(Rows rows) {
        ObjectNode batch = JSON.createObjectNode().put("size", rows.size());
        ObjectNode columns = batch.putObject("columns");
        rows.schema().toMap().forEach((name, type) -> {
            ArrayNode values =
                    columns.putObject(name).put("type", type.toString()).putArray("values");
            rows.column(name).toList().forEach(value -> values.addPOJO(plain(value, type)));
        });
        return batch;
    }

    private static @Nullable Object plain(@Nullable Object value, ColumnType type) {
        if (value != null && type instanceof ColumnType.Timestamp timestamp) {
            return timestamp.count(value);
        }
        if (value instanceof List<?> items) {
            ColumnType item = type instanceof ColumnType.ListOf list ? list.item() : ColumnType.OBJECT;
            return items.stream().map(each -> plain(each, item)).toList();
        }
        if (value instanceof Map<?, ?> map) {
            Map<Object, @Nullable Object> fields = new LinkedHashMap<>(map);
            fields.replaceAll((name, field) -> plain(
                    field,
                    type instanceof ColumnType.Struct struct
                            ? struct.fields().type((String) name)
                            : ColumnType.OBJECT));
            return fields;
        }
        if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        if (value instanceof Tensor tensor) {
            return tensor.toNested();
        }
        return value == null || value instanceof Number || value instanceof Boolean ? value : value.toString();
    }
}
