package dev.millrace.rows.internal.codec;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Category;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.ColumnType.ListOf;
import dev.millrace.rows.ColumnType.MultiHot;
import dev.millrace.rows.ColumnType.Plain;
import dev.millrace.rows.ColumnType.Ragged;
import dev.millrace.rows.ColumnType.Sparse;
import dev.millrace.rows.ColumnType.Struct;
import dev.millrace.rows.ColumnType.Timestamp;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Vocabulary;
import java.time.ZoneId;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** Schemas and vocabularies as they are stored. The names here are part of every format that holds one. */
public final class SchemaJson {
    private SchemaJson() {}

    public static ObjectNode write(Schema schema) {
        ObjectNode json = JsonNodeFactory.instance.objectNode();
        schema.toMap().forEach((name, type) -> json.set(name, write(type)));
        return json;
    }

    public static Schema schema(JsonNode json) {
        Map<String, ColumnType> types = new LinkedHashMap<>();
        json.forEachEntry((name, type) -> types.put(name, type(type)));
        return Schema.of(types);
    }

    public static ObjectNode write(Vocabulary vocabulary) {
        ObjectNode json = JsonNodeFactory.instance.objectNode().put("frozen", vocabulary.isFrozen());
        ArrayNode array = json.putArray("values");
        vocabulary
                .values()
                .forEach(value ->
                        array.add(value instanceof Long n ? array.numberNode(n) : array.textNode((String) value)));
        return json;
    }

    public static Vocabulary vocabulary(JsonNode json) {
        Vocabulary vocabulary = Vocabulary.copyOf(json.required("values")
                .valueStream()
                .map(value -> value.isTextual() ? value.textValue() : (Object) value.longValue())
                .toList());
        return json.required("frozen").booleanValue() ? vocabulary.freeze() : vocabulary;
    }

    /** A type is an array of its kind and its parameters. */
    private static ArrayNode write(ColumnType type) {
        ArrayNode json = JsonNodeFactory.instance.arrayNode();
        if (type instanceof Dense dense) {
            json.add("dense").add(dense.element().toString());
            dense.shape().forEach(json::add);
        } else if (type instanceof Ragged ragged) {
            json.add("ragged").add(ragged.element().toString());
        } else if (type instanceof Sparse sparse) {
            json.add("sparse").add(sparse.element().toString()).add(sparse.width());
        } else if (type instanceof ListOf list) {
            json.add("list").add(write(list.item()));
        } else if (type instanceof Struct struct) {
            json.add("struct").add(write(struct.fields()));
        } else if (type instanceof Timestamp time) {
            json.add("timestamp").add(time.unit().name()).add(Objects.toString(time.zone(), null));
        } else if (type instanceof Category category) {
            json.add("category").add(write(category.vocabulary()));
        } else if (type instanceof MultiHot multiHot) {
            json.add("multihot").add(write(multiHot.vocabulary()));
        } else {
            json.add(type.toString());
        }
        return json;
    }

    private static ColumnType type(JsonNode json) {
        JsonNode first = json.path(1);
        return switch (json.required(0).asText()) {
            case "dense" ->
                ColumnType.dense(
                        element(first),
                        json.valueStream().skip(2).mapToInt(JsonNode::intValue).toArray());
            case "ragged" -> new Ragged(element(first));
            case "sparse" -> new Sparse(element(first), json.required(2).intValue());
            case "list" -> new ListOf(type(first));
            case "struct" -> new Struct(schema(first));
            case "timestamp" ->
                new Timestamp(
                        TimeUnit.valueOf(first.asText()),
                        json.required(2).isNull() ? null : ZoneId.of(json.get(2).asText()));
            case "category" -> new Category(vocabulary(first));
            case "multihot" -> new MultiHot(vocabulary(first));
            default -> Plain.valueOf(json.get(0).asText().toUpperCase(Locale.ROOT));
        };
    }

    private static ElementType element(JsonNode json) {
        return ElementType.valueOf(json.asText().toUpperCase(Locale.ROOT));
    }
}
