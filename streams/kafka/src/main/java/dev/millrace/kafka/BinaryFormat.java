package dev.millrace.kafka;

import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Values that are a fixed run of little-endian numbers. They become columns with no object made for a row. */
final class BinaryFormat implements RecordFormat<Row> {
    private final Schema layout;
    private final Dense[] columns;
    private final int[] columnBytes;
    private final int recordBytes;

    BinaryFormat(Schema layout) {
        if (layout.size() == 0 || !layout.types().stream().allMatch(Dense.class::isInstance)) {
            throw new IllegalArgumentException("A binary layout needs one or more columns, all dense, got " + layout);
        }
        this.layout = layout;
        columns = layout.types().stream().map(Dense.class::cast).toArray(Dense[]::new);
        columnBytes = Arrays.stream(columns)
                .mapToInt(column ->
                        Math.multiplyExact(column.width(), column.element().bytes()))
                .toArray();
        recordBytes = Arrays.stream(columnBytes).reduce(0, Math::addExact);
    }

    @Override
    public Decoder<Row> decoder(int maxRecords) {
        List<byte[]> values = new ArrayList<>(maxRecords);
        return new Decoder<>() {
            @Override
            public void add(ConsumerRecord<byte[], byte[]> record) {
                if (record.value().length != recordBytes) {
                    throw new DataException("the value has %d bytes, and the layout (%s) needs %d"
                            .formatted(record.value().length, layout, recordBytes));
                }
                values.add(record.value());
            }

            @Override
            public List<Row> rows() {
                return toRows(values);
            }
        };
    }

    private Rows toRows(List<byte[]> values) {
        Map<String, Tensor> tensors = new LinkedHashMap<>();
        int start = 0;
        for (int column = 0; column < columns.length; column++) {
            ByteBuffer bytes = ByteBuffer.allocate(Math.multiplyExact(values.size(), columnBytes[column]));
            for (byte[] value : values) {
                bytes.put(value, start, columnBytes[column]);
            }
            Dense type = columns[column];
            tensors.put(
                    layout.names().get(column),
                    Tensor.read(
                            bytes.flip().order(ByteOrder.LITTLE_ENDIAN), type.element(), type.stacked(values.size())));
            start += columnBytes[column];
        }
        return Rows.of(tensors);
    }
}
