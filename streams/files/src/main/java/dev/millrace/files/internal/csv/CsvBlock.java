package dev.millrace.files.internal.csv;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.TableBlock;
import dev.millrace.rows.Column;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The cells of some rows, with how to decode each column. */
record CsvBlock(DataFile file, CsvDialect dialect, List<CsvColumn> columns, CsvCells cells) implements TableBlock {
    @Override
    public long bytes() {
        return cells.bytes();
    }

    @Override
    public long from() {
        return cells.firstRow;
    }

    @Override
    public int size() {
        return cells.rows;
    }

    @Override
    public Rows decode(int[] wanted, Map<Integer, DataException> bad) {
        BiConsumer<Integer, String> report = (row, problem) ->
                bad.computeIfAbsent(row, unused -> file.badRow(cells.firstRow + row, cells.line(row), problem, null));
        cells.miscounted.forEach((row, fields) -> report.accept(
                row,
                "the row has %d fields, and the table has %d columns; correct it, or set delimiter(...) or skipLines(...) if those were misjudged"
                        .formatted(fields, cells.width)));
        cells.warm(wanted[0], wanted[wanted.length - 1]);
        Map<String, Column> decoded = new LinkedHashMap<>();
        for (CsvColumn column : columns) {
            CellReader cursor = new CellReader(cells, dialect.positionOf(column.name()), column.markers());
            decoded.put(column.name(), column.decode(cursor, wanted, dialect.delimiter(), report));
        }
        Rows rows = Rows.of(decoded);
        return bad.isEmpty()
                ? rows
                : rows.select(IntStream.range(0, wanted.length)
                        .filter(i -> !bad.containsKey(wanted[i]))
                        .toArray());
    }

    @Override
    public String text(int row) {
        return IntStream.range(0, cells.width)
                .mapToObj(column -> cells.string(row, column))
                .collect(Collectors.joining(String.valueOf(dialect.delimiter())));
    }
}
