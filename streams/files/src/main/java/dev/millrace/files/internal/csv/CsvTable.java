package dev.millrace.files.internal.csv;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.text.DateEvidence;
import dev.millrace.files.internal.text.IndexedTable;
import dev.millrace.files.internal.text.Indexer;
import dev.millrace.files.internal.text.RowCutter;
import dev.millrace.files.internal.text.TextBlock;
import dev.millrace.files.internal.text.TextIndex;
import dev.millrace.files.internal.text.TextRows;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.text.DateRules;
import dev.millrace.spi.InputFile;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** CSV files. Each may have its own dialect and order of columns; their types come from all of them together. */
public final class CsvTable extends IndexedTable {
    /** How much of a file with declared types is looked at for its decimal mark and its order of day and month. */
    private static final int SAMPLED_ROWS = 4096;

    private static final int SAMPLED_BYTES = 1 << 21;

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
                                .formatted(file.path(), Shown.names(own), first.path(), Shown.names(names)));
            }
        }
        // Marks and date orders are each file's own, since files from different machines differ in them.
        Map<DataFile, Evidence> evidence = new LinkedHashMap<>();
        files.forEach(file -> evidence.put(file, Evidence.of(scan(file))));
        Map<String, ColumnType> types = new LinkedHashMap<>();
        evidence.forEach((file, cells) -> refuseSecondHeader(file, cells.columns));

        for (int i = 0; i < names.size(); i++) {
            String name = names.get(i);
            types.put(name, options.types().has(name) ? options.types().type(name) : infer(i, evidence));
        }
        doubts.refuseTypes();
        schema = Schema.of(types);
        evidence.forEach((file, cells) -> columns.put(file, columnsOf(file, cells)));
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    protected RowCutter cutter(DataFile file, TextIndex.Start first, long endRow, @Nullable Indexer indexer) {
        return new CsvCutter(file, dialect(file), options.encoding(), first, endRow, indexer);
    }

    @Override
    protected TextBlock.Decoder decoder(DataFile file, Schema wanted) {
        return new CsvDecoder(
                dialect(file),
                wanted,
                wanted.names().stream()
                        .map(name -> requireNonNull(columns.get(file)).get(schema.positionOf(name)))
                        .toList());
    }

    private CsvDialect dialect(DataFile file) {
        return requireNonNull(dialects.get(file));
    }

    /** Reads the whole file, or only its start if every type is declared. */
    private List<CellEvidence> scan(DataFile file) {
        List<CellEvidence> all =
                Stream.generate(CellEvidence::new).limit(names.size()).toList();
        Consumer<List<CellEvidence>> merge =
                block -> IntStream.range(0, all.size()).forEach(i -> all.get(i).merge(block.get(i)));
        if (!names.stream().allMatch(options.types()::has)) {
            scan(file, rows -> new Weighed<>(evidence(rows), rows.bytes()), merge);
            return all;
        }
        try (RowCutter cutter = cutter(file, TextIndex.Start.OF_FILE, Long.MAX_VALUE, null)) {
            long rows = 0;
            long bytes = 0;
            for (TextRows block; rows < SAMPLED_ROWS && bytes < SAMPLED_BYTES && (block = cutter.next()) != null; ) {

                merge.accept(evidence(block));
                rows += block.size();
                bytes += block.bytes();
            }
        }
        return all;
    }

    /** A row with the wrong number of fields is reported when it is read, and says nothing about types. */
    private List<CellEvidence> evidence(TextRows rows) {
        CsvDialect dialect = dialect(rows.file());
        CsvCells cells = new CsvCells(rows, dialect);
        List<CellEvidence> evidence =
                Stream.generate(CellEvidence::new).limit(names.size()).toList();
        Map<Cell, CellEvidence> typed = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
            String name = names.get(i);
            if (!options.types().has(name) || options.types().type(name).layout() != null) {
                typed.put(new Cell(cells, dialect.positionOf(name), options.markersOf(name)), evidence.get(i));
            }
        }
        int[] all = IntStream.range(0, rows.size()).toArray();
        for (int first = 0; first < all.length; first += cells.rows) {
            cells.load(all, first);
            int firstRow = first;
            typed.forEach((cell, column) -> {
                for (int row = 0; row < cells.rows; row++) {
                    if (cell.moveTo(row)) {
                        column.add(cells.text, cell.from, cell.to, rows.file(), rows.line(firstRow + row));
                    }
                }
            });
        }
        return evidence;
    }

    private ColumnType infer(int column, Map<DataFile, Evidence> evidence) {
        String name = names.get(column);
        CellEvidence all = new CellEvidence();
        evidence.values().forEach(cells -> all.merge(cells.columns.get(column)));
        ColumnType type = all.type(null);
        all.doubt().ifPresent(doubt -> doubts.add(doubt.at().place(), name, name, doubt.problem(), true));
        evidence.forEach((file, cells) -> {
            CellEvidence own = cells.columns.get(column);
            own.doubt(
                            type,
                            mark(file, cells, column),
                            own.dates.rules(options, cells.habits.dates),
                            dialect(file).delimiter())
                    .ifPresent(doubt -> doubts.add(doubt.at().place(), name, name, doubt.problem(), false));
        });
        if (type.equals(ColumnType.OBJECT)) {
            doubts.add(
                    evidence.keySet().iterator().next().path(),
                    name,
                    name,
                    all.dates.doubt(DateRules.NONE).orElseThrow(),
                    true);
        }
        // Whether 1,234 has decimals depends on its file's mark.
        return !type.equals(ColumnType.FLOAT64)
                        || evidence.entrySet().stream()
                                .anyMatch(file -> file.getValue()
                                        .columns
                                        .get(column)
                                        .type(mark(file.getKey(), file.getValue(), column))
                                        .equals(type))
                ? type
                : ColumnType.INT64;
    }

    /** A second header, or a row of units, would otherwise be blamed on each column. */
    private void refuseSecondHeader(DataFile file, List<CellEvidence> cells) {
        long line = dialect(file).lastHeaderLine() + 1;
        List<CellEvidence> typed =
                cells.stream().filter(CellEvidence::isMostlyTyped).toList();
        if (line > 1
                && typed.size() > 1
                && typed.stream()
                        .allMatch(column -> column.hasOneOddCell()
                                && column.doubt()
                                        .filter(doubt -> doubt.at().line() == line)
                                        .isPresent())) {
            throw new SourceException(
                    "%s, line %d: this is a second line of names or units; set skipLines(%d) if it is the header, or else skipLines(%d), header(false) and columnNames(...)"
                            .formatted(file.path(), line, line - 1, line));
        }
    }

    private List<CsvColumn> columnsOf(DataFile file, Evidence cells) {
        DateEvidence dates = cells.habits.dates;
        return IntStream.range(0, names.size())
                .mapToObj(i -> new CsvColumn(
                        names.get(i),
                        schema.types().get(i),
                        options.markersOf(names.get(i)),
                        mark(file, cells, i),
                        cells.columns.get(i).dates.rules(options, dates)))
                .toList();
    }

    private @Nullable Character mark(DataFile file, Evidence cells, int column) {
        Character stated = options.csv().decimalMark();
        return stated != null
                ? stated
                : cells.columns.get(column).mark(cells.habits, dialect(file).delimiter());
    }

    /** One file's evidence for each column, and that of its numeric and date columns together. */
    private record Evidence(List<CellEvidence> columns, CellEvidence habits) {
        static Evidence of(List<CellEvidence> columns) {
            return new Evidence(columns, CellEvidence.together(columns));
        }
    }
}
