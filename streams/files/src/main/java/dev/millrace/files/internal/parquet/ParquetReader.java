package dev.millrace.files.internal.parquet;

import dev.millrace.files.internal.RowsBlock;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitReader;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a file from any row on. It passes over row groups and, where their headers count rows, pages without reading them. */
final class ParquetReader implements SplitReader<Row> {

    private static final long LEAST_BLOCK_BYTES = 1 << 20;

    private static final long BYTES_FOR_A_LEAF = 8200;
    private static final long MOST_BLOCK_BYTES = 8 << 20;

    private static final long MOST_FOR_DICTIONARIES = Runtime.getRuntime().maxMemory() / 512;
    private static final int BLOCK_ROWS = 32_768;

    /** What a reader asks a distant file for at once. */
    private static final long EXPECTED_BYTES = 8 << 20;

    private final ParquetFile file;
    private final Schema schema;
    private final PageInput input;
    private final SharedPages shared;
    private final List<Node.Leaf> leaves;
    private final Iterator<ParquetFooter.Group> groups;
    private List<ChunkReader> readers = List.of();
    private final Schema ownSchema;
    private boolean closed;
    private final long end;
    private long blockBytes;
    private long row;
    private long endOfGroup;
    private long bytesInRow;

    ParquetReader(ParquetFile file, Schema schema, SharedPages shared, long from, long to) throws IOException {
        this.file = file;
        this.shared = shared;
        leaves = file.leaves().toList();
        this.schema = schema;
        groups = file.groups().stream()
                .filter(group -> group.firstRow() + group.rows() > from)
                .iterator();
        Map<String, ColumnType> types = schema.toMap();
        file.columns().forEach((name, column) -> types.put(name, column.type()));
        ownSchema = Schema.of(types).equals(schema) ? schema : Schema.of(types);

        row = from;
        end = Math.min(to, file.rows());
        input = new PageInput(file.file(), shared.buffers);
        shared.join();
    }

    @Override
    public @Nullable Block<Row> next() {
        try {
            return row >= end ? null : read();
        } catch (RuntimeException e) {
            throw ParquetFile.failure(file.file(), e);
        }
    }

    private Block<Row> read() {
        if (row >= endOfGroup) {
            open(groups.next());
        }
        int size = (int)
                Math.min(Math.min(end, endOfGroup) - row, Math.max(1, Math.min(BLOCK_ROWS, blockBytes / bytesInRow)));
        LeafReader.@Nullable Entries[] entries = new LeafReader.Entries
                [leaves.stream().mapToInt(Node.Leaf::number).max().orElse(0) + 1];
        Map<Long, DataException> unfit = new HashMap<>();
        for (int i = 0; i < leaves.size(); i++) {
            Node.Leaf leaf = leaves.get(i);
            try {
                entries[leaf.number()] = readers.get(i).read(row, size, unfit);
            } catch (SourceException e) {
                throw e;
            } catch (IOException | RuntimeException e) {
                throw new DataException(
                        "column \"%s\", from row %d on: %s".formatted(leaf.path(), row, ParquetFile.reasonOf(e)), e);
            }
        }
        Nesting nesting = new Nesting(entries);
        Storage[] columns = new Storage[schema.size()];
        for (int i = 0; i < columns.length; i++) {
            String name = schema.names().get(i);
            Node node = file.columns().get(name);
            columns[i] = node != null
                    ? nesting.column(node, size)
                    : ColumnBuilder.convert(
                            Collections.nCopies(size, file.constants().get(name))
                                    .toArray(),
                            schema.type(name));
        }
        Rows rows = new StructStorage(ownSchema, columns, size, new BitSet(0))
                .rows(Origins.range(file.file().split(), row, size));
        row += size;
        return new RowsBlock(row - size, rows, schema, size * bytesInRow, unfit);
    }

    /** For a table so small that waiting for one part after another would take longer than fetching it. */
    ParquetReader expectingAll() {
        input.expect(() -> file.chunksOf(file.groups()), Long.MAX_VALUE);
        return this;
    }

    private void open(ParquetFooter.Group group) {
        input.expect(() -> file.chunksOf(List.of(group)), EXPECTED_BYTES);
        Pages.Source source = new Pages.Source(input, shared.of(group), file.rowsBegun());
        readers = leaves.stream()
                .map(leaf -> new ChunkReader(source, leaf, group))
                .toList();
        // Each block fetches the dictionaries from memory again, so it grows with them.
        long worthwhile = Math.max(
                BYTES_FOR_A_LEAF * leaves.size(), Math.min(MOST_FOR_DICTIONARIES, file.bytesToOpen(group) / 3));
        blockBytes = Math.min(MOST_BLOCK_BYTES, Math.max(LEAST_BLOCK_BYTES, worthwhile));
        endOfGroup = group.firstRow() + group.rows();
        bytesInRow = Math.max(1, file.bytesOf(group) / group.rows());
    }

    @Override
    public void close() throws IOException {
        if (!closed) {
            closed = true;
            shared.leave();
            input.close();
        }
    }
}
