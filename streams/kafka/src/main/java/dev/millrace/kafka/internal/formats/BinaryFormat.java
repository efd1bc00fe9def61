package dev.millrace.kafka.internal.formats;

import dev.millrace.rows.Row;
import dev.millrace.rows.internal.codec.PackedRows;
import dev.millrace.spi.RecordFormat;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Values that are a fixed run of numbers. */
public record BinaryFormat(PackedRows layout) implements RecordFormat<Row> {
    @Override
    public Decoder<Row> newDecoder(int maxRecords) {
        List<ByteBuffer> values = new ArrayList<>(maxRecords);
        return new Decoder<>() {
            @Override
            public void add(ByteBuffer value) {
                layout.check(value);
                values.add(value);
            }

            @Override
            public List<Row> rows() {
                return layout.unpack(values);
            }
        };
    }
}
