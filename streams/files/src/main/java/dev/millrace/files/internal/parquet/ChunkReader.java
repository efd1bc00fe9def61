package dev.millrace.files.internal.parquet;

import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Storage;
import java.io.IOException;
import java.util.Map;

/** Reads a leaf of one row group. Values are converted in bulk until one cannot be, and from then on one by one, to find their rows. */
final class ChunkReader {
    private final Pages.Source source;
    private final Node.Leaf leaf;
    private final ParquetFooter.Group group;
    private LeafReader reader;
    private boolean inBulk = true;

    /** The row that the reader is at. */
    private long next;

    ChunkReader(Pages.Source source, Node.Leaf leaf, ParquetFooter.Group group) {
        this.source = source;
        this.leaf = leaf;
        this.group = group;
        reader = fromStart(source, leaf);
    }

    private LeafReader fromStart(Pages.Source pages, Node.Leaf as) {
        next = group.firstRow();
        return new LeafReader(as, new Pages(pages, as, group.chunks().get(leaf.number())));
    }

    /** Adds the rows with a value that cannot be converted to {@code bad}. */
    LeafReader.Entries read(long row, int rows, Map<Long, DataException> bad) throws IOException {
        if (inBulk) {
            try {
                return entries(row, rows);
            } catch (DataException | ArithmeticException e) {
                inBulk = false; // If the file is damaged, reading it again fails again.
                reader = fromStart(
                        new Pages.Source(source.input(), new SharedPages.OfGroup(), source.rowsBegun()),
                        leaf.unconverted());
            }
        }
        LeafReader.Entries stored = entries(row, rows);
        int[] rowOf = rowsOfValues(stored);
        Storage values = leaf.conversion()
                .oneByOne(
                        Conversion.arrayOf(stored.values()),
                        (value, problem) -> bad.computeIfAbsent(
                                row + rowOf[value],
                                unused -> new DataException("column \"" + leaf.path() + "\": " + problem)));
        return new LeafReader.Entries(stored.levels(), values);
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
        Levels levels = entries.levels();
        int[] rows = new int[entries.values().size()];
        for (int run = 0, row = -1, value = 0; run < levels.runs(); run++) {
            for (int i = 0; i < levels.length(run); i++) {
                row += levels.repetition(run) == 0 ? 1 : 0;
                if (levels.definition(run) == leaf.present()) {
                    rows[value++] = row;
                }
            }
        }
        return rows;
    }
}
