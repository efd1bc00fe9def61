package dev.millrace.files.internal.parquet;

import dev.millrace.rows.DataException;
import java.io.IOException;
import java.nio.channels.SeekableByteChannel;
import java.util.Map;

/** Reads a leaf of one row group. Values are converted in bulk until one cannot be, and from then on one by one, to find their rows. */
final class ChunkReader {
    private final SeekableByteChannel channel;
    private final Node.Leaf leaf;
    private final ParquetFooter.Group group;
    private LeafReader reader;
    private boolean inBulk = true;

    /** The row that the reader is at. */
    private long next;

    ChunkReader(SeekableByteChannel channel, Node.Leaf leaf, ParquetFooter.Group group) {
        this.channel = channel;
        this.leaf = leaf;
        this.group = group;
        reader = fromStart(leaf);
    }

    private LeafReader fromStart(Node.Leaf as) {
        next = group.firstRow();
        return new LeafReader(as, new Pages(channel, as, group.chunks().get(leaf.number())));
    }

    /** Adds the rows with a value that cannot be converted to {@code bad}. */
    LeafReader.Entries read(long row, int rows, Map<Long, DataException> bad) throws IOException {
        if (inBulk) {
            try {
                return entries(row, rows);
            } catch (DataException | ArithmeticException e) {
                inBulk = false; // If the file is damaged, reading it again fails again.
                reader = fromStart(leaf.unconverted());
            }
        }
        LeafReader.Entries stored = entries(row, rows);
        int[] rowOf = rowsOfValues(stored);
        Object values = leaf.conversion()
                .oneByOne(
                        stored.values(),
                        (value, problem) -> bad.computeIfAbsent(
                                row + rowOf[value],
                                unused -> new DataException("column \"" + leaf.path() + "\": " + problem)));
        return new LeafReader.Entries(stored.count(), stored.repetitions(), stored.definitions(), values);
    }

    private LeafReader.Entries entries(long row, int rows) throws IOException {
        reader.skip(row - next);
        LeafReader.Entries entries = reader.read(rows);
        next = row + rows;
        if (next == group.firstRow() + group.rows() && reader.hasMore()) {
            throw new DataException("it is damaged: the column has more rows than its row group");
        }
        return entries;
    }

    private int[] rowsOfValues(LeafReader.Entries entries) {
        byte[] repetitions = entries.repetitions();
        byte[] definitions = entries.definitions();
        int[] rows = new int[entries.count()];
        for (int entry = 0, row = -1, value = 0; entry < entries.count(); entry++) {
            row += repetitions == null || repetitions[entry] == 0 ? 1 : 0;
            if (definitions == null || definitions[entry] == leaf.present()) {
                rows[value++] = row;
            }
        }
        return rows;
    }
}
