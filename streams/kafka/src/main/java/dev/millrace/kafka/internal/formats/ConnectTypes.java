package dev.millrace.kafka.internal.formats;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.rows.DataException;
import dev.millrace.streams.internal.records.LogicalTime;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;

/** Kafka Connect writes a time as a count and a decimal in Base64, and only its schema says so. This writes them as plain JSON does. */
record ConnectTypes(JsonNode schema, boolean hasAny) {
    private static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";
    private static final String SCALED_DECIMAL = "io.debezium.data.VariableScaleDecimal";
    private static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.FAIL_ON_READING_DUP_TREE_KEY)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    static ConnectTypes of(ByteBuffer json, boolean ofChangeEvent) {
        JsonNode all = tree(json);
        JsonNode row = !ofChangeEvent
                ? all
                : all.path("fields")
                        .valueStream()
                        .filter(field -> field.path("field").asText().equals(Unwrapping.AFTER))
                        .findFirst()
                        .orElse(all);
        return new ConnectTypes(
                row,
                row.findValuesAsText("name").stream()
                        .anyMatch(name -> name.equals(DECIMAL)
                                || name.equals(SCALED_DECIMAL)
                                || LogicalTime.named(name) != null));
    }

    ByteBuffer spelledOut(ByteBuffer row) {
        try {
            return hasAny ? ByteBuffer.wrap(JSON.writeValueAsBytes(spelledOut(tree(row), schema))) : row;
        } catch (IOException | NumberFormatException e) {
            throw new DataException("a decimal is not as its schema says: " + e.getMessage(), e);
        }
    }

    private static JsonNode spelledOut(JsonNode value, JsonNode type) throws IOException {
        String name = type.path("name").asText();
        LogicalTime time = LogicalTime.named(name);
        if (time != null && value.isIntegralNumber() && value.canConvertToLong()) {
            String text = time.value(value.longValue()).toString();
            if (!Character.isDigit(text.charAt(0))) {
                throw new DataException("the time " + text + " is outside the years 0 to 9999");
            }
            return JSON.getNodeFactory().textNode(text);
        }
        if (name.equals(DECIMAL) && value.isTextual()) {
            return decimal(value, type.path("parameters").path("scale"));
        }
        if (name.equals(SCALED_DECIMAL) && value.path("value").isTextual()) {
            return decimal(value.path("value"), value.path("scale"));
        }
        if (value instanceof ObjectNode struct) {
            for (JsonNode field : type.path("fields")) {
                String key = field.path("field").asText();
                if (struct.has(key)) {
                    struct.set(key, spelledOut(struct.get(key), field));
                }
            }
        } else if (value instanceof ArrayNode items) {
            for (int i = 0; i < items.size(); i++) {
                items.set(i, spelledOut(items.get(i), type.path("items")));
            }
        }
        return value;
    }

    private static JsonNode decimal(JsonNode base64, JsonNode scale) throws IOException {
        return JSON.getNodeFactory()
                .numberNode(new BigDecimal(new BigInteger(base64.binaryValue()), Integer.parseInt(scale.asText())));
    }

    private static JsonNode tree(ByteBuffer json) {
        try {
            return JSON.readTree(PollFormat.bytesOf(json));
        } catch (IOException e) {
            throw new DataException("the bytes are not JSON: " + e.getMessage(), e);
        }
    }
}
