package dev.millrace.kafka.internal.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.SourceException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericFixed;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.Decoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.util.Utf8;
import org.jspecify.annotations.Nullable;

/** Reads Avro records of one schema as maps of plain Java values. No class that a schema names is ever loaded. */
public final class AvroReader {
    private static final GenericData MODEL = model();

    private final GenericDatumReader<GenericRecord> reader;

    public AvroReader(String json) {
        Schema schema;
        try {
            schema = new Schema.Parser().parse(json);
        } catch (RuntimeException e) {
            throw new IllegalArgumentException("This is not an Avro schema: " + e.getMessage(), e);
        }
        if (schema.getType() != Schema.Type.RECORD) {
            throw new IllegalArgumentException("An Avro schema for rows must be a record, got " + schema.getType());
        }
        reader = new GenericDatumReader<>(schema, schema, MODEL) {

            @Override
            protected Object readString(Object old, Schema string, Decoder in) throws IOException {
                Utf8 text = in.readString(null);
                try {
                    return UTF_8.newDecoder()
                            .decode(ByteBuffer.wrap(text.getBytes(), 0, text.getByteLength()))
                            .toString();
                } catch (CharacterCodingException e) {
                    throw new DataException("a string is not UTF-8", e);
                }
            }

            @Override
            protected Object newArray(Object old, int size, Schema array) {
                return new ArrayList<>(); // The size is the record's own claim, and could be billions.
            }

            @Override
            protected void addToArray(Object array, long position, Object item) {
                if (position >= Limits.MAX_ITEMS) {
                    throw new DataException("an array has more than " + Limits.MAX_ITEMS + " items");
                }
                super.addToArray(array, position, item);
            }

            @Override
            protected Object newMap(Object old, int size) {
                return new HashMap<>();
            }
        };
    }

    private static GenericData model() {
        GenericData model = new GenericData();
        model.setFastReaderEnabled(false); // It would bypass the overrides above.
        Stream.of(
                        new TimeConversions.DateConversion(),
                        new TimeConversions.TimestampMillisConversion(),
                        new TimeConversions.TimestampMicrosConversion(),
                        new TimeConversions.TimestampNanosConversion(),
                        new TimeConversions.LocalTimestampMillisConversion(),
                        new TimeConversions.LocalTimestampMicrosConversion(),
                        new TimeConversions.LocalTimestampNanosConversion(),
                        new Conversions.DecimalConversion())
                .forEach(model::addLogicalTypeConversion);
        return model;
    }

    @SuppressWarnings("unchecked") // A record becomes a map of its fields.
    public Map<String, Object> read(ByteBuffer bytes) throws IOException {
        BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(PollFormat.bytesOf(bytes), null);
        GenericRecord record;
        try {
            record = reader.read(null, decoder);
        } catch (EOFException e) {
            throw new DataException(
                    "the value ends before the Avro record does; it is cut short, or has another schema", e);
        } catch (StackOverflowError e) {
            throw new DataException("the value nests too deeply", e);
        }
        if (!decoder.isEnd()) {
            throw new DataException(
                    "bytes are left after the Avro record; it has another schema, or a registry's header");
        }
        return (Map<String, Object>) requireNonNull(plain(record));
    }

    private static @Nullable Object plain(@Nullable Object value) {
        if (value instanceof GenericRecord record) {
            Map<String, @Nullable Object> fields = new HashMap<>();
            record.getSchema().getFields().forEach(field -> fields.put(field.name(), plain(record.get(field.pos()))));
            return fields;
        }
        if (value instanceof Map<?, ?> map) {
            Map<String, @Nullable Object> entries = new HashMap<>();
            map.forEach((key, entry) -> entries.put(key.toString(), plain(entry)));
            return entries;
        }
        if (value instanceof Collection<?> items) {
            return items.stream().map(AvroReader::plain).toList();
        }
        if (value instanceof ByteBuffer bytes) {
            return PollFormat.bytesOf(bytes);
        }
        return value instanceof GenericFixed fixed
                ? fixed.bytes()
                : value instanceof GenericData.EnumSymbol ? value.toString() : value;
    }

    /** Reads values that start with a schema registry's header. */
    public static final class Framed {
        private static final int HEADER_BYTES = 1 + Integer.BYTES;

        private final RowFunction<Integer, @Nullable String> schemaOfId;
        private final Retries retries;
        private final Map<Integer, AvroReader> readers = new ConcurrentHashMap<>();

        public Framed(RowFunction<Integer, @Nullable String> schemaOfId, Retries retries) {
            this.retries = retries;
            this.schemaOfId = schemaOfId;
        }

        public Map<String, Object> read(ByteBuffer value) throws IOException {
            if (value.remaining() < HEADER_BYTES || value.get(value.position()) != 0) {
                throw new DataException("the value has no schema registry header");
            }
            return readers.computeIfAbsent(value.getInt(value.position() + 1), this::lookUp)
                    .read(value.slice(value.position() + HEADER_BYTES, value.remaining() - HEADER_BYTES));
        }

        private AvroReader lookUp(int id) {
            try {
                String schema = retries.call(
                        "Looking up the Avro schema with id " + id, () -> schemaOfId.apply(id), failure -> true);
                if (schema != null) {
                    return new AvroReader(schema);
                }
            } catch (SourceException e) {
                throw e;
            } catch (Exception e) {
                // Not the record's fault, so no policy may skip it.
                throw new SourceException("Looking up the Avro schema with id " + id + " failed: " + e, e);
            }
            throw new DataException("there is no Avro schema with id " + id);
        }
    }
}
