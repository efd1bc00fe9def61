package dev.millrace.kafka.internal.formats;

import dev.millrace.kafka.RecordColumn;
import dev.millrace.rows.WithColumns;
import dev.millrace.spi.RecordFormat;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.RowUse;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Turns the records of one poll into rows. */
@FunctionalInterface
public interface PollFormat<T> {
    Decoder<T> decoder(int maxRecords, RowUse use);

    /** Collects the rows of one poll. A record that it throws on leaves no trace. */
    interface Decoder<T> {
        void add(ConsumerRecord<byte[], ByteBuffer> record) throws Exception;

        List<T> rows();
    }

    static <T> PollFormat<T> ofValues(BiFunction<Integer, RowUse, RecordFormat.Decoder<T>> decoders) {
        return (maxRecords, use) -> new Decoder<>() {
            private final RecordFormat.Decoder<T> values = decoders.apply(maxRecords, use);

            @Override
            public void add(ConsumerRecord<byte[], ByteBuffer> record) throws Exception {
                // A handler of bad records must see all of it, however far the format has read.
                values.add(record.value().slice());
            }

            @Override
            public List<T> rows() {
                return values.rows();
            }
        };
    }

    static <T> PollFormat<T> byRecord(RowFunction<ConsumerRecord<byte[], ByteBuffer>, T> decode) {
        return (maxRecords, use) -> new Decoder<>() {
            private final List<T> rows = new ArrayList<>(maxRecords);

            @Override
            public void add(ConsumerRecord<byte[], ByteBuffer> record) throws Exception {
                rows.add(decode.apply(record));
            }

            @Override
            public List<T> rows() {
                return rows;
            }
        };
    }

    static <T> PollFormat<WithColumns<T>> withColumns(PollFormat<T> values, List<RecordColumn> columns) {
        if (columns.stream().map(column -> column.name()).distinct().count() != columns.size()) {
            throw new IllegalArgumentException("The added columns need distinct names");
        }
        return (maxRecords, use) -> new Decoder<>() {
            private final Decoder<T> decoder = values.decoder(maxRecords, RowUse.WHOLE);
            private final List<Map<String, @Nullable Object>> added = new ArrayList<>(maxRecords);

            @Override
            public void add(ConsumerRecord<byte[], ByteBuffer> record) throws Exception {
                Map<String, @Nullable Object> more = new HashMap<>();
                for (RecordColumn column : columns) {
                    more.put(column.name(), column.valueOf(record));
                }
                decoder.add(record);
                added.add(more);
            }

            @Override
            public List<WithColumns<T>> rows() {
                List<T> rows = decoder.rows();
                return IntStream.range(0, rows.size())
                        .mapToObj(row -> new WithColumns<>(rows.get(row), added.get(row)))
                        .toList();
            }
        };
    }

    static byte[] bytesOf(ByteBuffer value) {
        byte[] bytes = new byte[value.remaining()];
        value.get(value.position(), bytes);
        return bytes;
    }
}
