package dev.millrace.files.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.AnnotatedTable;
import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.WritersNotes;
import dev.millrace.files.internal.partitions.PartitionFolders;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Parquet files. Their schemas are joined by name, and {@code key=value} folders add string columns. */
public final class ParquetTable implements AnnotatedTable.Stored {
    /** With fewer row groups in all, a shuffle also starts inside them, and reads their dictionaries again for that. */
    private static final int ENOUGH_STARTS = 32;

    /** Starting costs something for each leaf, so starts in a wide file lie further apart. */
    private static final int ROWS_FOR_A_LEAF = 5;

    private static final long SMALL_BYTES =
            Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 32);

    private final boolean isSmall;
    private final Map<InputFile, ParquetFile> files = new HashMap<>();
    private WritersNotes notes = WritersNotes.NONE;
    private final Schema own;
    private final SharedPages shared = new SharedPages();
    private final Schema schema;
    private final long rowsBetweenStarts;

    public ParquetTable(List<DataFile> found, FileOptions options) {
        Schema all = Schema.empty();
        for (DataFile file : found) {
            ParquetFile inspected = inspect(file, options);
            files.put(file, inspected);
            Map<String, ColumnType> types = new LinkedHashMap<>();
            inspected.columns().forEach((name, column) -> types.put(name, column.type()));
            inspected.constants().keySet().forEach(name -> types.put(name, ColumnType.STRING));
            all = all.widen(Schema.of(types));
        }
        own = all;
        isSmall = found.stream().mapToLong(DataFile::size).sum() <= SMALL_BYTES;
        schema = options.apply(all, found.get(0));
        files.values().forEach(file -> {
            file.columns().keySet().removeIf(name -> !schema.has(name));
            file.constants().keySet().removeIf(name -> !schema.has(name));
        });
        long leaves = files.values().stream()
                .mapToLong(file -> file.leaves().count())
                .max()
                .orElse(0);
        rowsBetweenStarts = Math.max(
                files.values().stream().mapToLong(ParquetFile::rows).sum() / ENOUGH_STARTS + 1,
                ROWS_FOR_A_LEAF * leaves);
    }

    private ParquetFile inspect(DataFile file, FileOptions options) {
        ParquetFooter footer;
        Map<String, Node> columns;
        try {
            footer = ParquetFooter.of(file);
            columns = SchemaReader.columnsOf(footer, options);
        } catch (IOException | RuntimeException e) {
            throw ParquetFile.failure(file, e);
        }
        notes = notes.and(footer.notes(), file, options);
        Map<String, @Nullable Object> constants = PartitionFolders.of(file, options.types());
        constants.keySet().removeAll(columns.keySet());
        return new ParquetFile(file, footer.groups(), columns, constants, new ConcurrentHashMap<>());
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public Schema own() {
        return own;
    }

    @Override
    public WritersNotes notes() {
        return notes;
    }

    @Override
    public SplitInfo describe(InputFile input, SplitInfo known) {
        ParquetFile file = requireNonNull(files.get(input));
        List<Long> starts = new ArrayList<>();
        for (ParquetFooter.Group group : file.groups()) {
            long parts = Math.max(1, Math.round((double) group.rows() / rowsBetweenStarts));
            LongStream.range(0, parts)
                    .map(part -> group.firstRow() + group.rows() / parts * part)
                    .filter(row -> row > 0)
                    .forEach(starts::add);
        }
        return known.withRows(file.rows()).seekableAt(starts);
    }

    @Override
    public long bytesToOpen() {
        return files.values().stream().mapToLong(ParquetFile::bytesToOpen).max().orElse(0);
    }

    @Override
    public SplitReader<Row> open(InputFile input, long from, long to) throws IOException {
        return open(input, from, to, schema);
    }

    @Override
    public SplitReader<Row> open(InputFile input, long from, long to, Schema wanted) throws IOException {
        ParquetFile file = requireNonNull(files.get(input));
        if (file.columns().isEmpty() && file.constants().isEmpty()) {
            throw new SourceException(file.file().path() + " has none of the columns " + Shown.names(schema.names()));
        }
        ParquetReader reader = new ParquetReader(file.narrowedTo(wanted), wanted, shared, from, to);
        return isSmall ? reader.expectingAll() : reader;
    }
}
