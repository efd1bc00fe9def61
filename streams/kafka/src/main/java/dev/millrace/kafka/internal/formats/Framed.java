package dev.millrace.kafka.internal.formats;

import dev.millrace.internal.Bytes;
import dev.millrace.rows.DataException;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.RecordReader;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Values behind a schema registry's header: a zero byte, and the four-byte id of the schema that the rest was written with. */
public final class Framed implements ValueSchema {
    public static final int HEADER_BYTES = 1 + Integer.BYTES;

    private final IntFunction<@Nullable ValueSchema> lookUp;
    private final Map<Integer, ValueSchema> known = new ConcurrentHashMap<>();

    /** {@code lookUp} returns null for an unknown id, and is asked once for each other. */
    public Framed(IntFunction<@Nullable ValueSchema> lookUp) {
        this.lookUp = lookUp;
    }

    public static boolean hasHeader(byte[] bytes, int from, int to) {
        return to - from >= HEADER_BYTES && bytes[from] == 0;
    }

    @Override
    public RecordReader<Map<String, @Nullable Object>> readerInto(GrowingColumn table, @Nullable Set<String> used) {
        return new RecordReader<>() {
            // An unknown id is asked for again with the next poll, since a replica of the registry may lag.
            private final Map<Integer, Optional<RecordReader<Map<String, @Nullable Object>>>> byId = new HashMap<>();
            private @Nullable RecordReader<Map<String, @Nullable Object>> last;
            private int lastId;

            @Override
            public void add(byte[] bytes, int from, int to, int row) {
                readerOf(bytes, from, to).add(bytes, from + HEADER_BYTES, to, row);
            }

            @Override
            public Map<String, @Nullable Object> read(byte[] bytes, int from, int to) {
                return readerOf(bytes, from, to).read(bytes, from + HEADER_BYTES, to);
            }

            private RecordReader<Map<String, @Nullable Object>> readerOf(byte[] bytes, int from, int to) {
                if (!hasHeader(bytes, from, to)) {
                    throw new DataException("the value has no schema registry header");
                }
                int id = Integer.reverseBytes((int) Bytes.word(bytes, from + 1));
                if (last == null || id != lastId) {
                    last = byId.computeIfAbsent(
                                    id,
                                    unused -> Optional.ofNullable(schemaOf(id))
                                            .map(schema -> schema.readerInto(table, used)))
                            .orElseThrow(() -> new DataException("there is no schema with id " + id));
                    lastId = id;
                }
                return last;
            }
        };
    }

    private @Nullable ValueSchema schemaOf(int id) {
        try {
            return known.computeIfAbsent(id, lookUp::apply);
        } catch (SourceException e) {
            throw e;
        } catch (RuntimeException e) {
            // Not the record's fault, so no policy may skip it.
            throw new SourceException("Looking up the schema with id " + id + " failed: " + e.getMessage(), e);
        }
    }
}
