package dev.millrace.kafka.internal.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.kafka.Envelope;
import dev.millrace.rows.DataException;
import dev.millrace.spi.RecordFormat;
import dev.millrace.streams.internal.json.JsonFormat;
import dev.millrace.streams.internal.json.JsonMaps;
import dev.millrace.streams.internal.json.JsonMembers;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.NoRow;
import dev.millrace.streams.internal.records.RecordReader;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Takes a JSON row out of what surrounds it: a registry's header, and a connector's envelope. Thread-safe. */
public final class Unwrapping implements ValueSchema {
    static final String AFTER = "after";
    static final String NO_CHANGE_EVENT = "the value has no \"after\" with a row, so it is no Debezium change event";

    private static final List<ByteBuffer> WITHOUT_ROWS = Stream.of("\"d\"", "\"t\"", "\"m\"")
            .map(op -> ByteBuffer.wrap(op.getBytes(UTF_8)))
            .toList();

    private final @Nullable Envelope envelope;

    /** Connect repeats the schema in every record. */
    private volatile @Nullable Known last;

    private record Known(ByteBuffer text, ConnectTypes types) {}

    public Unwrapping(@Nullable Envelope envelope) {
        this.envelope = envelope;
    }

    /** Returns a format that reads the rows with these decoders. JSON needs no schema, so a registry's header is just passed. */
    public <T> PollFormat<T> around(JsonFormat<T> rows) {
        return PollFormat.ofValues((maxRecords, use) -> new RecordFormat.Decoder<T>() {
            private final RecordFormat.Decoder<T> decoder = rows.newDecoder(maxRecords, use);

            @Override
            public void add(ByteBuffer value) throws Exception {
                // UTF-16 can start with a zero too, and a brace after it.
                boolean framed = value.remaining() > Framed.HEADER_BYTES && value.get(0) == 0 && value.get(1) != '{';
                decoder.add(rowIn(framed ? value.position(Framed.HEADER_BYTES) : value));
            }

            @Override
            public List<T> rows() {
                return decoder.rows();
            }
        });
    }

    @Override
    @SuppressWarnings("ByteBufferBackingArray") // They wrap whole arrays.
    public RecordReader<Map<String, @Nullable Object>> readerInto(GrowingColumn table, @Nullable Set<String> used) {
        JsonMaps maps = new JsonMaps(table, used);
        return envelope == null
                ? maps
                : new RecordReader<>() {
                    @Override
                    public void add(byte[] bytes, int from, int to, int row) {
                        ByteBuffer json = rowIn(ByteBuffer.wrap(bytes, from, to - from));
                        maps.add(json.array(), json.position(), json.limit(), row);
                    }

                    @Override
                    public Map<String, @Nullable Object> read(byte[] bytes, int from, int to) {
                        ByteBuffer json = rowIn(ByteBuffer.wrap(bytes, from, to - from));
                        return maps.read(json.array(), json.position(), json.limit());
                    }
                };
    }

    private ByteBuffer rowIn(ByteBuffer value) {
        if (envelope == null) {
            return value;
        }
        Map<String, @Nullable ByteBuffer> members = JsonMembers.of(value);
        ByteBuffer schema = members.get("schema");
        boolean ofConnect = members.containsKey("payload");
        if (!ofConnect && envelope == Envelope.CONNECT) {
            throw new DataException("the value has no \"payload\", so it is not in Kafka Connect's envelope");
        }
        ByteBuffer row = ofConnect ? members.get("payload") : value;
        if (row != null && envelope == Envelope.DEBEZIUM) {
            Map<String, @Nullable ByteBuffer> event = ofConnect ? JsonMembers.of(row) : members;
            // A converter may leave out the null of a deletion, a truncation or a message.
            if (!event.containsKey(AFTER) && !WITHOUT_ROWS.contains(requireNonNullElse(event.get("op"), value))) {
                throw new DataException(NO_CHANGE_EVENT);
            }
            row = event.get(AFTER);
        }
        if (row == null) {
            throw new NoRow();
        }
        return ofConnect && schema != null ? typesOf(schema).spelledOut(row) : row;
    }

    private ConnectTypes typesOf(ByteBuffer schema) {
        Known known = last;
        if (known == null || !known.text.equals(schema)) {
            known = new Known(
                    ByteBuffer.wrap(PollFormat.bytesOf(schema)),
                    ConnectTypes.of(schema, envelope == Envelope.DEBEZIUM));
            last = known;
        }
        return known.types;
    }
}
