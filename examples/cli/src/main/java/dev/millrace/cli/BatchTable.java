package dev.millrace.cli;

import dev.millrace.notebook.Cells;
import dev.millrace.rows.Column;
import dev.millrace.rows.Rows;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A batch as a table for people: a line for each column, with its type, shape, missing count and first values. */
final class BatchTable {
    private static final int VALUES_WIDTH = 60;
    private static final int CELL_WIDTH = 44;

    private BatchTable() {}

    static String of(Rows rows) {
        List<List<String>> lines =
                new ArrayList<>(List.of(List.of("column", "type", "shape", "missing", "first values")));
        for (String name : rows.schema().names()) {
            Column column = rows.column(name);
            lines.add(List.of(
                    Cells.cut(printable(name), CELL_WIDTH),
                    Cells.cut(printable(Cells.type(column)), CELL_WIDTH),
                    Cells.shape(column),
                    "" + column.missingCount(),
                    firstValues(column)));
        }
        String format = IntStream.range(0, 4)
                .map(cell -> lines.stream()
                        .mapToInt(line -> line.get(cell).length())
                        .max()
                        .orElseThrow())
                .mapToObj(width -> "  %-" + width + "s")
                .collect(Collectors.joining("", "", "  %s\n"));
        return rows.size() + (rows.size() == 1 ? " row" : " rows") + ", the first from "
                + printable(rows.origins().get(0)) + "\n"
                + lines.stream()
                        .map(line -> String.format(format, line.toArray()))
                        .collect(Collectors.joining());
    }

    private static String firstValues(Column column) {
        StringJoiner values = new StringJoiner(", ");
        for (int row = 0; row < column.size() && values.length() <= VALUES_WIDTH; row++) {
            values.add(printable(Cells.show(column.get(row))));
        }
        return Cells.cut(values.toString(), VALUES_WIDTH);
    }

    /** A file's text must not move the cursor or change the colours of the terminal. */
    static String printable(Object text) {
        return Pattern.compile("\\p{Cc}")
                .matcher(text.toString())
                .replaceAll(control -> control.group().equals("\n")
                        ? "\\\\n"
                        : "\\\\x%02x".formatted((int) control.group().charAt(0)));
    }
}
