package dev.millrace.rows.internal.codec;

import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.storage.Buffers;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.List;

/** A fixed binary layout of a row: dense columns in order, little-endian, with nothing between them. */
public final class PackedRows {
    /** Rows are regrouped by column in blocks that stay in the processor's cache. */
    private static final int BLOCK_BYTES = 16 << 10;

    private final Schema layout;
    final int rowBytes;

    public PackedRows(Schema layout) {
        if (layout.size() == 0 || !layout.types().stream().allMatch(Dense.class::isInstance)) {
            throw new IllegalArgumentException("A binary layout needs one or more columns, all dense, got " + layout);
        }
        this.layout = layout;
        rowBytes = Math.toIntExact(layout.types().stream()
                .map(Dense.class::cast)
                .mapToLong(column -> (long) column.width() * column.element().bytes())
                .sum());
    }

    /** Throws a {@link DataException} unless the bytes are exactly one row. */
    public void check(ByteBuffer row) {
        if (row.remaining() != rowBytes) {
            throw new DataException("the value has %d bytes, and the layout (%s) needs %d"
                    .formatted(row.remaining(), layout, rowBytes));
        }
    }

    /** Returns {@linkplain #check checked} rows as columns, making no object for any row. */
    public Rows unpack(List<ByteBuffer> rows) {
        DenseStorage[] columns = layout.types().stream()
                .map(type -> DenseStorage.allocate(type, rows.size()))
                .toArray(DenseStorage[]::new);
        int blockRows = Math.max(1, Math.min(rows.size(), BLOCK_BYTES / Math.max(1, rowBytes)));
        ByteBuffer block = ByteBuffer.allocate(blockRows * rowBytes).order(ByteOrder.LITTLE_ENDIAN);
        for (int first = 0; first < rows.size(); first += blockRows) {
            int count = Math.min(blockRows, rows.size() - first);
            int start = 0;
            for (DenseStorage column : columns) {
                int bytes = (int) column.bytes(0);
                for (int i = 0; i < count; i++) {
                    ByteBuffer row = rows.get(first + i);
                    row.get(row.position() + start, block.array(), i * bytes, bytes);
                }
                Buffers.read(
                        column.layout.element(), block, column.array(), first * column.width, count * column.width);
                start += bytes;
            }
        }
        return new StructStorage(layout, columns, rows.size(), new BitSet(0))
                .rows(Origins.range(Split.INDEXED, 0, rows.size()));
    }
}
