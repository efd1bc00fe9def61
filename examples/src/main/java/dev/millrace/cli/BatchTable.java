package dev.millrace.cli;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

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
                    cut(printable(name), CELL_WIDTH),
                    cut(
                            printable(
                                    column.type() instanceof ColumnType.Dense dense ? dense.element() : column.type()),
                            CELL_WIDTH),
                    shape(column),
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

    private static String shape(Column column) {
        ColumnType.Dense layout = column.type().layout();
        if (layout != null) {
            return Arrays.toString(layout.stacked(column.size()));
        }
        if (!(column.type() instanceof ColumnType.ListOf)) {
            return "[" + column.size() + "]";
        }
        var lengths = column.toList().stream()
                .filter(Objects::nonNull)
                .mapToInt(list -> ((List<?>) list).size())
                .summaryStatistics();
        String length = lengths.getCount() == 0
                ? "0"
                : lengths.getMin() + (lengths.getMin() == lengths.getMax() ? "" : ".." + lengths.getMax());
        return "[" + column.size() + ", " + length + "]";
    }

    private static String firstValues(Column column) {
        StringJoiner values = new StringJoiner(", ");
        for (int row = 0; row < column.size() && values.length() <= VALUES_WIDTH; row++) {
            values.add(printable(show(column.get(row))));
        }
        return cut(values.toString(), VALUES_WIDTH);
    }

    private static String show(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return items.stream().limit(VALUES_WIDTH).map(BatchTable::show).collect(Collectors.joining(", ", "[", "]"));
        }
        if (value instanceof Map<?, ?> fields) {
            return fields.entrySet().stream()
                    .map(field -> field.getKey() + ": " + show(field.getValue()))
                    .collect(Collectors.joining(", ", "{", "}"));
        }
        if (value instanceof byte[] bytes) {
            return "0x" + HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, VALUES_WIDTH));
        }
        if (value instanceof Tensor tensor) {
            return show(tensor.toNested());
        }
        return value == null
                ? "-"
                : value instanceof String text ? '"' + cut(text, VALUES_WIDTH) + '"' : value.toString();
    }

    /** A file's text must not move the cursor or change the colours of the terminal. */
    static String printable(Object text) {
        return Pattern.compile("\\p{Cc}")
                .matcher(text.toString())
                .replaceAll(control -> control.group().equals("\n")
                        ? "\\\\n"
                        : "\\\\x%02x".formatted((int) control.group().charAt(0)));
    }

    private static String cut(String text, int width) {
        return text.codePointCount(0, text.length()) <= width
                ? text
                : text.substring(0, text.offsetByCodePoints(0, width - 3)) + "...";
    }
}
