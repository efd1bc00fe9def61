package dev.millrace.notebook;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Tensor;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A column's type, shape and values as short texts, for tables in a terminal or a notebook. */
public final class Cells {
    private static final int MOST = 60;

    private Cells() {}

    public static String type(Column column) {
        return (column.type() instanceof ColumnType.Dense dense ? dense.element() : column.type()).toString();
    }

    public static String shape(Column column) {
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

    public static String show(@Nullable Object value) {
        if (value instanceof List<?> items) {
            return items.stream().limit(MOST).map(Cells::show).collect(Collectors.joining(", ", "[", "]"));
        }
        if (value instanceof Map<?, ?> fields) {
            return fields.entrySet().stream()
                    .map(field -> field.getKey() + ": " + show(field.getValue()))
                    .collect(Collectors.joining(", ", "{", "}"));
        }
        if (value instanceof byte[] bytes) {
            return "0x" + HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, MOST));
        }
        if (value instanceof Tensor tensor) {
            return tensor.size() > MOST * MOST ? tensor.toString() : show(tensor.toNested());
        }
        return value == null ? "-" : value instanceof String text ? '"' + cut(text, MOST) + '"' : value.toString();
    }

    public static String cut(String text, int width) {
        return text.codePointCount(0, text.length()) <= width
                ? text
                : text.substring(0, text.offsetByCodePoints(0, width - 3)) + "...";
    }
}
