package dev.millrace.files.internal.csv;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.Texts;
import dev.millrace.files.internal.text.DateEvidence;
import dev.millrace.files.internal.text.IndexedTable;
import dev.millrace.files.internal.text.Indexer;
import dev.millrace.files.internal.text.TextIndex;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitReader;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.workers.OrderedTasks;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** CSV files. Each may have its own dialect and order of columns; their types come from all of them together. */
public final class CsvTable extends IndexedTable {
    private final FileOptions options;
    private final Map<DataFile, CsvDialect> dialects = new LinkedHashMap<>();
    private final Map<InputFile, List<CsvColumn>> columns = new HashMap<>();
    private final List<String> names;
    private final Schema schema;

    public CsvTable(List<DataFile> files, FileOptions options) {
        super(options.encoding());
        this.options = options;
        files.forEach(file -> dialects.put(file, CsvDialect.of(file, options)));
        DataFile first = files.get(0);
        names = options.select(dialect(first).names(), first);
        for (DataFile file : files) {
            List<String> own = options.select(dialect(file).names(), file);
            if (!Set.copyOf(own).equals(Set.copyOf(names))) {
                throw new SourceException(
                        "%s has the columns %s, and %s has %s; set columns(...) to those that they share"
                                .formatted(file.path(), Texts.list(own), first.path(), Texts.list(names)));
            }
        }
        // Marks and date orders are each file's own, since files from different machines differ in them.
        Map<DataFile, Evidence> evidence = new LinkedHashMap<>();
        files.forEach(file -> evidence.put(file, Evidence.of(scan(file))));
        Map<String, ColumnType> types = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            String name = names.get(i);
            types.put(name, options.types().has(name) ? options.types().type(name) : infer(i, evidence));
        }
        schema = Schema.of(types);
        evidence.forEach((file, cells) -> columns.put(file, columnsOf(file, cells)));
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    protected long countRows(DataFile file, Indexer indexer) {
        try (CsvTokenizer tokens = fromStart(file, indexer)) {
            return Stream.generate(tokens::next)
                    .takeWhile(Objects::nonNull)
                    .mapToLong(cells -> cells.rows)
                    .sum();
        }
    }

    @Override
    public SplitReader<Row> open(InputFile input, long from, long to) {
        DataFile file = (DataFile) input;
        CsvTokenizer tokens =
                new CsvTokenizer(file, dialect(file), options.encoding(), startBefore(file, from), to, null);
        return new SplitReader<>() {
            @Override
            public @Nullable CsvBlock next() {
                CsvCells cells = tokens.next();
                return cells == null
                        ? null
                        : new CsvBlock(file, dialect(file), requireNonNull(columns.get(file)), cells);
            }

            @Override
            public void close() {
                tokens.close();
            }
        };
    }

    private CsvTokenizer fromStart(DataFile file, Indexer indexer) {
        return new CsvTokenizer(
                file, dialect(file), options.encoding(), TextIndex.Start.OF_FILE, Long.MAX_VALUE, indexer);
    }

    private CsvDialect dialect(DataFile file) {
        return requireNonNull(dialects.get(file));
    }

    /** Reads the whole file, or only its first block if every type is declared. */
    private List<CellEvidence> scan(DataFile file) {
        List<CellEvidence> all =
                Stream.generate(CellEvidence::new).limit(names.size()).toList();
        Consumer<List<CellEvidence>> merge =
                block -> IntStream.range(0, all.size()).forEach(i -> all.get(i).merge(block.get(i)));
        Indexer indexer = new Indexer(file);
        try (CsvTokenizer tokens = fromStart(file, indexer)) {
            if (names.stream().allMatch(options.types()::has)) {
                Optional.ofNullable(tokens.next())
                        .map(cells -> evidence(file, cells))
                        .ifPresent(merge);
                return all;
            }
            LongAdder rows = new LongAdder();
            OrderedTasks.map(
                    tokens::next,
                    cells -> {
                        rows.add(cells.rows);
                        return new Weighed<>(evidence(file, cells), cells.bytes());
                    },
                    merge);
            remember(file, indexer.finish(rows.sum()));
        }
        return all;
    }

    private List<CellEvidence> evidence(DataFile file, CsvCells cells) {
        List<CellEvidence> evidence = new ArrayList<>();
        for (String name : names) {
            CellEvidence column = new CellEvidence();
            CellReader cell = new CellReader(cells, dialect(file).positionOf(name), options.markersOf(name));
            boolean text =
                    options.types().has(name) && options.types().type(name).layout() == null;
            for (int row = 0; row < cells.rows && !text; row++) {
                // A row with the wrong number of fields is reported when it is read, and says nothing about types.
                if (cell.moveTo(row) && (cells.miscounted.isEmpty() || !cells.miscounted.containsKey(row))) {
                    column.add(cells.text, cell.from, cell.to, file, cells.line(row));
                }
            }
            evidence.add(column);
        }
        return evidence;
    }

    private ColumnType infer(int column, Map<DataFile, Evidence> evidence) {
        CellEvidence all = new CellEvidence();
        evidence.values().forEach(cells -> all.merge(cells.columns.get(column)));
        ColumnType type = all.type(names.get(column), null);
        if (!type.equals(ColumnType.FLOAT64)) {
            return type;
        }
        // Whether 1,234 has decimals depends on its file's mark.
        return evidence.entrySet().stream()
                .map(file -> file.getValue()
                        .columns
                        .get(column)
                        .type(names.get(column), mark(file.getKey(), file.getValue(), column)))
                .reduce(ColumnType.NULL, ColumnType::widen);
    }

    private List<CsvColumn> columnsOf(DataFile file, Evidence cells) {
        DateEvidence dates = cells.habits.dates;
        return IntStream.range(0, names.size())
                .mapToObj(i -> new CsvColumn(
                        names.get(i),
                        schema.types().get(i),
                        options.markersOf(names.get(i)),
                        mark(file, cells, i),
                        cells.columns.get(i).dates.order(options, dates),
                        options))
                .toList();
    }

    private @Nullable Character mark(DataFile file, Evidence cells, int column) {
        if (options.decimalMark() != null) {
            return options.decimalMark();
        }
        Character proven = cells.columns.get(column).mark(cells.habits);
        // Outside a file with semicolons, "1,2" is as likely to be a list.
        return proven != null && proven == ',' && dialect(file).delimiter() != ';' ? null : proven;
    }

    /** One file's evidence for each column, and that of its numeric and date columns together. */
    private record Evidence(List<CellEvidence> columns, CellEvidence habits) {
        static Evidence of(List<CellEvidence> columns) {
            CellEvidence habits = new CellEvidence();
            columns.stream().filter(CellEvidence::isMostlyTyped).forEach(habits::merge);
            return new Evidence(columns, habits);
        }
    }
}
