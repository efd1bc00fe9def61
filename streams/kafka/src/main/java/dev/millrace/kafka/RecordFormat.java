package dev.millrace.kafka;

import dev.millrace.streams.RowFunction;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Turns the records of one poll into rows. */
@FunctionalInterface
interface RecordFormat<T> {
    Decoder<T> decoder(int maxRecords);

    /** Collects the rows of one poll. A record that it throws on leaves no trace. */
    interface Decoder<T> {
        void add(ConsumerRecord<byte[], ByteBuffer> record) throws Exception;

        List<T> rows();
    }

    static <T> RecordFormat<T> byRecord(RowFunction<ConsumerRecord<byte[], ByteBuffer>, T> decode) {
        return maxRecords -> new Decoder<>() {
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
}
