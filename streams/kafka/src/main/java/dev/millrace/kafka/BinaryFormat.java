package dev.millrace.kafka;

import dev.millrace.rows.Row;
import dev.millrace.rows.internal.codec.PackedRows;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Values that are a fixed run of numbers. */
record BinaryFormat(PackedRows layout) implements RecordFormat<Row> {
    @Override
    public Decoder<Row> decoder(int maxRecords) {
        List<ByteBuffer> values = new ArrayList<>(maxRecords);
        return new Decoder<>() {
            @Override
            public void add(ConsumerRecord<byte[], ByteBuffer> record) {
                layout.check(record.value());
                values.add(record.value());
            }

            @Override
            public List<Row> rows() {
                return layout.unpack(values);
            }
        };
    }
}
