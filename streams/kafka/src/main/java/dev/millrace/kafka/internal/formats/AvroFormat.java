package dev.millrace.kafka.internal.formats;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.spi.RecordFormat;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.records.ColumnDecoder;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.Irregular;
import dev.millrace.streams.internal.records.RecordReader;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.Schema;
import org.jspecify.annotations.Nullable;

/** Avro records, as maps of plain Java values or straight into columns. No class that a schema names is ever loaded. */
public final class AvroFormat {
    private static final int HEADER_BYTES = 1 + Integer.BYTES;

    private final IntFunction<Schema> schemas;
    private final boolean framed;

    private AvroFormat(IntFunction<Schema> schemas, boolean framed) {
        this.schemas = schemas;
        this.framed = framed;
    }

    public static AvroFormat bare(String json) {
        Schema schema = parse(json);
        return new AvroFormat(id -> schema, false);
    }

    /** Reads values that start with a schema registry's header. */
    public static AvroFormat framed(RowFunction<Integer, @Nullable String> schemaOfId, Retries retries) {
        Map<Integer, Schema> known = new ConcurrentHashMap<>();
        return new AvroFormat(id -> known.computeIfAbsent(id, unused -> lookUp(id, schemaOfId, retries)), true);
    }

    private static Schema parse(String json) {
        Schema schema;
        try {
            schema = new Schema.Parser().parse(json);
        } catch (RuntimeException e) {
            throw new IllegalArgumentException("This is not an Avro schema: " + e.getMessage(), e);
        }
        if (schema.getType() != Schema.Type.RECORD) {
            throw new IllegalArgumentException("An Avro schema for rows must be a record, got " + schema.getType());
        }
        return schema;
    }

    private static Schema lookUp(int id, RowFunction<Integer, @Nullable String> schemaOfId, Retries retries) {
        try {
            String schema = retries.call(
                    "Looking up the Avro schema with id " + id, () -> schemaOfId.apply(id), failure -> true);
            if (schema != null) {
                return parse(schema);
            }
        } catch (SourceException e) {
            throw e;
        } catch (Exception e) {
            // Not the record's fault, so no policy may skip it.
            throw new SourceException("Looking up the Avro schema with id " + id + " failed: " + e, e);
        }
        throw new DataException("there is no Avro schema with id " + id);
    }

    public RecordFormat.Decoder<Map<String, Object>> newDecoder(int maxRecords, RowUse use) {
        return new ColumnDecoder<>(table -> new Records(table, use.columns()), maxRecords, use.onlyCollated());
    }

    private final class Records implements RecordReader<Map<String, Object>> {
        private final AvroInput in = new AvroInput();
        private final GrowingColumn table;
        private final @Nullable Set<String> used;
        private final Map<Integer, AvroValues> byId = new HashMap<>();

        Records(GrowingColumn table, @Nullable Set<String> used) {
            this.table = table;
            this.used = used;
        }

        @Override
        public void add(byte[] bytes, int from, int to, int row) {
            try {
                begin(bytes, from, to).add(in, row);
                in.finish();
            } catch (IOException | AvroRuntimeException e) {
                throw new Irregular();
            }
        }

        @Override
        @SuppressWarnings("unchecked") // A record becomes a map of its fields.
        public Map<String, Object> read(byte[] bytes, int from, int to) {
            try {
                Object record = begin(bytes, from, to).read(in);
                in.finish();
                return (Map<String, Object>) requireNonNull(record);
            } catch (EOFException e) {
                throw new DataException(
                        "the value ends before the Avro record does; it is cut short, or has another schema", e);
            } catch (IOException | AvroRuntimeException e) {
                throw new DataException("the value is no Avro record of its schema: " + e.getMessage(), e);
            }
        }

        private AvroValues begin(byte[] bytes, int from, int to) {
            if (framed && (to - from < HEADER_BYTES || bytes[from] != 0)) {
                throw new DataException("the value has no schema registry header");
            }
            in.begin(bytes, framed ? from + HEADER_BYTES : from, to);
            return byId.computeIfAbsent(
                    framed ? ByteBuffer.wrap(bytes).getInt(from + 1) : 0,
                    id -> new AvroValues(schemas.apply(id), table, used, 1));
        }
    }
}
