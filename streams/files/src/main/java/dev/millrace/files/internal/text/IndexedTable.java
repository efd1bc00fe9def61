package dev.millrace.files.internal.text;

import dev.millrace.files.internal.DataFile;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.spi.Block;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.TableFormat;
import dev.millrace.streams.internal.workers.OrderedTasks;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Text files, which one thread cuts into blocks for the workers. Their rows are counted and their seek points found by reading them once. */
public abstract class IndexedTable implements TableFormat.Table {
    private final Map<InputFile, TextIndex> indexes = new ConcurrentHashMap<>();
    private final Charset encoding;
    protected final Doubts doubts = new Doubts();

    protected IndexedTable(Charset encoding) {
        this.encoding = encoding;
    }

    protected abstract RowCutter cutter(DataFile file, TextIndex.Start first, long endRow, @Nullable Indexer indexer);

    /** Returns what decodes these columns of a file's rows. */
    protected abstract TextBlock.Decoder decoder(DataFile file, Schema wanted);

    /** Looks at all of a file's blocks on all cores, and takes the results in order. */
    protected final <R> void scan(DataFile file, Function<TextRows, Weighed<R>> look, Consumer<R> results) {
        Indexer indexer = new Indexer(file);
        LongAdder count = new LongAdder();
        try (RowCutter cutter = cutter(file, TextIndex.Start.OF_FILE, Long.MAX_VALUE, indexer)) {
            OrderedTasks.<TextRows, R>map(
                    cutter::next,
                    rows -> {
                        count.add(rows.size());
                        return look.apply(rows);
                    },
                    results);
        }
        indexes.put(file, indexer.finish(count.sum()));
    }

    @Override
    public final SplitReader<Row> open(InputFile input, long from, long to) {
        return open(input, from, to, schema());
    }

    @Override
    public final SplitReader<Row> open(InputFile input, long from, long to, Schema wanted) {
        doubts.refuseSeveralAmong(wanted);
        DataFile file = (DataFile) input;
        TextIndex index = indexes.get(file);
        Map.Entry<Long, TextIndex.Start> start =
                index == null ? null : index.starts().floorEntry(from);
        TextBlock.Decoder decoder = decoder(file, wanted);
        RowCutter cutter = cutter(file, start == null ? TextIndex.Start.OF_FILE : start.getValue(), to, null);
        return new SplitReader<>() {
            @Override
            public @Nullable Block<Row> next() {
                TextRows rows = cutter.next();
                return rows == null ? null : new TextBlock(rows, decoder);
            }

            @Override
            public void close() {
                cutter.close();
            }
        };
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
            try (RowCutter cutter = cutter(file, TextIndex.Start.OF_FILE, Long.MAX_VALUE, indexer)) {
                indexes.put(
                        file,
                        indexer.finish(Stream.generate(cutter::next)
                                .takeWhile(Objects::nonNull)
                                .mapToLong(TextRows::size)
                                .sum()));
            }
        }
        return describe(file, known);
    }
}
