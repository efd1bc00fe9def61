package dev.millrace.files.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import dev.millrace.spi.TableFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The files of a table, each a split. It notices when one changes. */
public final class FileSplits implements SplitSource<Row> {
    private final Map<String, DataFile> files;
    private final TableFormat.Table table;
    private final FileOptions options;
    private final Schema schema;

    /** The part of the schema that is decoded. */
    private final Schema wanted;

    /** The columns that saved state names. What is derived from them follows from the files and their names. */
    private final Schema identified;

    private final List<SplitInfo> splits;
    private final Map<String, SplitInfo> measured;

    public FileSplits(List<DataFile> found, TableFormat.Table table, FileOptions options) {
        files = new LinkedHashMap<>();
        measured = new ConcurrentHashMap<>();
        found.forEach(file -> files.put(file.name(), file));
        this.table = table;
        this.options = options;
        schema = options.apply(table.schema(), found.get(0));
        wanted = schema;
        identified = table instanceof DerivedTable ? DerivedTable.storedSchemaOf(table) : schema;
        splits = found.stream()
                .map(file -> table.describe(
                        file,
                        SplitInfo.named(file.name())
                                .withPlace(file.split().place())
                                .withBytes(file.size())))
                .toList();
    }

    private FileSplits(FileSplits whole, Schema wanted) {
        this.wanted = wanted;
        files = whole.files;
        table = whole.table;
        options = whole.options;
        schema = whole.schema;
        identified = whole.identified;
        splits = whole.splits;
        measured = whole.measured;
    }

    @Override
    public SplitSource<Row> narrowedTo(Set<String> columns) {
        Map<String, ColumnType> kept = schema.toMap();
        return kept.keySet().retainAll(columns) && !kept.isEmpty() ? new FileSplits(this, Schema.of(kept)) : this;
    }

    @Override
    public List<SplitInfo> splits() {
        return splits;
    }

    @Override
    public Optional<Schema> schema() {
        return Optional.of(wanted);
    }

    @Override
    public SplitInfo measure(SplitInfo split) throws Exception {
        SplitInfo known = measured.get(split.name());
        if (known == null) {
            known = watching(fileOf(split), () -> table.measure(fileOf(split), split));
            measured.put(split.name(), requireNonNull(known));
        }
        return known;
    }

    @Override
    public SplitReader<Row> open(SplitInfo split, long from, long to) throws Exception {
        DataFile file = fileOf(split);
        file.checkUnchanged();
        SplitReader<Row> reader = table.open(file, from, to, wanted);
        return new SplitReader<>() {
            @Override
            public @Nullable Block<Row> next() throws Exception {
                return watching(file, reader::next);
            }

            @Override
            public void close() throws Exception {
                reader.close();
            }
        };
    }

    private static <V> @Nullable V watching(DataFile file, Callable<@Nullable V> read) throws Exception {
        try {
            return read.call();
        } finally {
            file.checkUnchanged(); // A change would be the real cause of a failure.
        }
    }

    @Override
    public long bytesToOpen() {
        return table.bytesToOpen();
    }

    /** A row takes at least its numbers in memory, however well the file is compressed. */
    @Override
    public long bytesInRow() {
        SplitInfo first = splits.get(0);
        long numbers = schema.types().stream()
                .map(ColumnType::layout)
                .mapToLong(layout -> layout == null
                        ? 0
                        : (long) layout.width() * layout.element().bytes())
                .sum();
        return Math.max(
                        numbers,
                        first.rows().isExact()
                                ? first.bytes() / Math.max(1, first.rows().count())
                                : 0)
                + 1;
    }

    @Override
    public Map<String, String> identity() {
        long fingerprint =
                files.values().stream().mapToLong(DataFile::fingerprint).reduce(0, Seeds::mix);
        String names = splits.get(0).name() + (files.size() == 1 ? "" : " and " + (files.size() - 1) + " more");
        Map<String, String> identity = new TreeMap<>(Map.of(
                "files",
                "%s (%d bytes, #%016x)"
                        .formatted(
                                names,
                                files.values().stream()
                                        .mapToLong(DataFile::size)
                                        .sum(),
                                fingerprint),
                "schema",
                "[" + identified + "]"));
        options.csv().describeRows().ifPresent(rows -> identity.put("reading", rows));
        return identity;
    }

    @Override
    public String contentVersion() {
        return options.describe(schema)
                + files.values().stream().mapToLong(DataFile::modified).reduce(0, Seeds::mix);
    }

    private DataFile fileOf(SplitInfo split) {
        return requireNonNull(files.get(split.name()));
    }

    @Override
    public String toString() {
        return fileOf(splits.get(0)).path() + (files.size() == 1 ? "" : " and " + (files.size() - 1) + " more files");
    }

    @Override
    public boolean numbersRows() {
        return true;
    }
}
