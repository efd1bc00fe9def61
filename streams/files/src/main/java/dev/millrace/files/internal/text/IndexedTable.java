package dev.millrace.files.internal.text;

import dev.millrace.files.internal.DataFile;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.TableFormat;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Text files, whose rows are counted and whose seek points are found by reading them once. */
public abstract class IndexedTable implements TableFormat.Table {
    private final Map<InputFile, TextIndex> indexes = new ConcurrentHashMap<>();
    private final Charset encoding;

    protected IndexedTable(Charset encoding) {
        this.encoding = encoding;
    }

    /** Reads a file from its start without decoding, and returns its number of rows. */
    protected abstract long countRows(DataFile file, Indexer indexer);

    protected final void remember(DataFile file, TextIndex index) {
        indexes.put(file, index);
    }

    /** Returns the last known start at or before a row. */
    protected final TextIndex.Start startBefore(DataFile file, long row) {
        TextIndex index = indexes.get(file);
        Map.Entry<Long, TextIndex.Start> start =
                index == null ? null : index.starts().floorEntry(row);
        return start == null ? TextIndex.Start.OF_FILE : start.getValue();
    }

    @Override
    public final SplitInfo describe(InputFile file, SplitInfo known) {
        TextIndex index = indexes.get(file);
        return index == null
                ? known
                : known.withRows(index.rows())
                        .seekableAt(List.copyOf(index.starts().keySet()));
    }

    @Override
    public final SplitInfo measure(InputFile input, SplitInfo known) {
        DataFile file = (DataFile) input;
        if (!indexes.containsKey(file) && Indexer.canSeek(file, encoding)) {
            Indexer indexer = new Indexer(file);
            remember(file, indexer.finish(countRows(file, indexer)));
        }
        return describe(file, known);
    }
}
