package dev.millrace.internal;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectWriter;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.zip.CRC32C;

/** The envelope of every stored JSON document: what it is, its format version, a checksum, and an atomic write. */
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

    /** The same text whatever has reordered the fields, and on every JDK, whose own digits for a double differ. */
    private static final ObjectWriter CANONICAL = MAPPER.writer()
            .with(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
            .with(StreamWriteFeature.USE_FAST_DOUBLE_WRITER);

    private static final String CHECKSUM = "checksum";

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

    /** Like {@link #text}, with a checksum of the values, so that white space may change. */
    public static String sealed(ObjectNode json) {
        return text(MAPPER.createObjectNode().<ObjectNode>setAll(json).put(CHECKSUM, checksumOf(json)));
    }

    private static String checksumOf(JsonNode json) {
        try {
            CRC32C checksum = new CRC32C();
            checksum.update(CANONICAL.writeValueAsBytes(json));
            return "%08x".formatted(checksum.getValue());
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Parses a document, and checks that it is of this kind, no newer than {@code format}, and fits any checksum that it has. */
    public static JsonNode parse(String text, String kind, int format) {
        JsonNode json;
        try {
            json = MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            throw new IllegalArgumentException(
                    "This is damaged, or not a Millrace " + kind + ": " + Shown.message(e.getOriginalMessage()), e);
        }
        JsonNode checksum = json instanceof ObjectNode document ? document.remove(CHECKSUM) : null;
        boolean damaged = checksum != null && !checksum.asText().equals(checksumOf(json));
        boolean ofKind = json.path("millrace").asText().equals(kind)
                && json.path("format").isInt();
        if (ofKind && json.path("format").intValue() > format) {
            throw new IllegalArgumentException(
                    "This %s %shas format %s, and this release reads up to %d; upgrade Millrace"
                            .formatted(kind, damaged ? "is damaged, or " : "", json.path("format"), format));
        }
        if (damaged) {
            throw new IllegalArgumentException("This " + kind + " is damaged: it does not fit its checksum");
        }
        if (!ofKind) {
            throw new IllegalArgumentException("This is JSON, but not a Millrace " + kind);
        }
        return json;
    }

    public static JsonNode read(Path file, String kind, int format) {
        try {
            return parse(new String(Files.readAllBytes(file), StandardCharsets.UTF_8), kind, format);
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
    public static void write(Path file, ObjectNode json) {
        try {
            Path temporary = Temporaries.beside(file);
            try {
                Files.writeString(
                        temporary, sealed(json) + "\n", StandardOpenOption.CREATE_NEW, StandardOpenOption.SYNC);
                Files.move(temporary, file, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(temporary);
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + file + ": " + e, e);
        }
    }
}
