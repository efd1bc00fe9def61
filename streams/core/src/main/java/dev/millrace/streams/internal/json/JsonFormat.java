package dev.millrace.streams.internal.json;

import dev.millrace.spi.RecordFormat;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.internal.records.ColumnDecoder;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.RecordReader;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** JSON values as one Java type. Maps and plain records can go straight into columns. Jackson binds other types, and says why a value does not fit its record. */
public final class JsonFormat<T> {
    private final Class<T> type;
    private final ExactJson<T> jackson;
    private final UnmatchedKeys unmatched;

    public JsonFormat(Class<T> type) {
        this.type = type;
        jackson = new ExactJson<>(type);
        // Annotations can make a type take any keys.
        unmatched = new UnmatchedKeys(
                type,
                !PlainRecords.isPlain(type)
                        ? List.of()
                        : Stream.of(type.getRecordComponents())
                                .map(RecordComponent::getName)
                                .toList());
    }

    @SuppressWarnings("unchecked") // T is Map.
    public RecordFormat.Decoder<T> newDecoder(int maxRecords, RowUse use) {
        if (type.equals(Map.class)) {
            Set<String> used = use.columns();
            return (RecordFormat.Decoder<T>)
                    new ColumnDecoder<>(table -> new JsonMaps(table, used), maxRecords, use.onlyCollated());
        }
        if (OfRecord.suits(type)) {
            return new ColumnDecoder<>(
                    Records::new, maxRecords, use.onlyCollated() && OfRecord.needsNoObject(type, Set.of()));
        }
        return RecordFormat.<T>of(json -> jackson.read(json, unmatched)).newDecoder(maxRecords);
    }

    private final class Records implements RecordReader<T> {
        private final JsonCursor in = new JsonCursor();
        private final OfRecord records;

        Records(GrowingColumn table) {
            records = new OfRecord(type, table, Set.of());
        }

        @Override
        public void add(byte[] bytes, int from, int to, int row) {
            in.begin(bytes, from, to);
            records.add(in, row);
            records.requireAMatch();
            in.finish();
        }

        @Override
        public T read(byte[] bytes, int from, int to) {
            try {
                in.begin(bytes, from, to);
                Object record = records.read(in);
                records.requireAMatch();
                in.finish();
                return type.cast(record);
            } catch (RuntimeException e) {
                return jackson.read(bytes, from, to, unmatched);
            }
        }
    }
}
