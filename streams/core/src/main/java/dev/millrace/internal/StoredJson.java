package dev.millrace.internal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.UUID;

/** The envelope of every stored JSON document: what it is, its format version, and an atomic write. */
public final class StoredJson {
    private static final ObjectMapper MAPPER = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxStringLength(Integer.MAX_VALUE)
                            .maxNameLength(Integer.MAX_VALUE)
                            .build())
                    .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
                    .build())
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();

    private StoredJson() {}

    public static ObjectNode document(String kind, int format) {
        return MAPPER.createObjectNode().put("millrace", kind).put("format", format);
    }

    /** Returns ASCII, since UTF-8 would change half a surrogate pair, which text that was cut may end in. */
    public static String text(JsonNode json) {
        try {
            return MAPPER.writeValueAsString(json);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Parses a document, and checks that it is of this kind and no newer than {@code format}. */
    public static JsonNode parse(String text, String kind, int format) {
        JsonNode json;
        try {
            json = MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException("This is not a Millrace " + kind + ": " + e.getOriginalMessage(), e);
        }
        if (!json.path("millrace").asText().equals(kind) || !json.path("format").isInt()) {
            throw new IllegalArgumentException("This is JSON, but not a Millrace " + kind);
        }
        if (json.path("format").intValue() > format) {
            throw new IllegalArgumentException(
                    "This %s has format %s, and this release reads up to %d; upgrade Millrace"
                            .formatted(kind, json.path("format"), format));
        }
        return json;
    }

    public static JsonNode read(Path file, String kind, int format) {
        try {
            return parse(Files.readString(file), kind, format);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the " + kind + " " + file + ": " + e, e);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(file + ": " + e.getMessage(), e);
        }
    }

    /** Returns a field that must be a whole number from 0. */
    public static long count(JsonNode json, String field) {
        JsonNode value = json.path(field);
        if (!value.isIntegralNumber() || !value.canConvertToLong() || value.longValue() < 0) {
            throw new IllegalArgumentException('"' + field + "\" must be a whole number from 0, got " + value);
        }
        return value.longValue();
    }

    /** Leaves either the old file or the whole new one, whenever the process stops. */
    public static void write(Path file, JsonNode json) {
        Path temporary = file.resolveSibling("." + file.getFileName() + "." + UUID.randomUUID());
        try {
            try {
                Files.writeString(temporary, text(json) + "\n", StandardOpenOption.CREATE_NEW, StandardOpenOption.SYNC);
                Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(temporary);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + file + ": " + e, e);
        }
    }
}
