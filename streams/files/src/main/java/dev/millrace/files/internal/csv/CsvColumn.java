package dev.millrace.files.internal.csv;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.DateOrder;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.Texts;
import dev.millrace.files.internal.text.Dates;
import dev.millrace.files.internal.text.NumberText;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.Vocabulary;
import dev.millrace.streams.SourceException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Turns one column's cells into values.
 *
 * @param mark the decimal mark, or null if neither the user nor the file has settled it
 * @param order likewise for dates
 */
record CsvColumn(
        String name,
        ColumnType type,
        Set<String> markers,
        @Nullable Character mark,
        @Nullable DateOrder order,
        FileOptions options) {

    CsvColumn {
        boolean scalar = type.layout() != null && type.layout().shape().isEmpty();
        if (!scalar && !type.equals(ColumnType.STRING) && !type.equals(ColumnType.NULL)) {
            throw new SourceException("A CSV cell cannot be read as " + type + "; read \"" + name
                    + "\" as a string and convert it in a map");
        }
    }

    /** Decodes the wanted rows. One that cannot be is missing in the result, and reported to {@code bad}. */
    Column decode(CellReader cell, int[] wanted, char delimiter, BiConsumer<Integer, String> bad) {
        Dense layout = type.layout();
        if (layout == null) {
            List<@Nullable String> texts = new ArrayList<>(wanted.length);
            for (int row : wanted) {
                cell.moveTo(row);
                texts.add(type.equals(ColumnType.NULL) ? null : cell.written());
            }
            return Column.of(type, texts);
        }
        ElementType element = layout.element();
        Object array = element == ElementType.FLOAT32
                ? new float[wanted.length]
                : element == ElementType.FLOAT64 ? new double[wanted.length] : new long[wanted.length];
        BitSet missing = new BitSet(0);
        NumberText number = new NumberText();
        for (int i = 0; i < wanted.length; i++) {
            try {
                if (!cell.moveTo(wanted[i])) {
                    missing.set(i);
                } else if (array instanceof float[] floats) {
                    floats[i] = read(number, cell, delimiter).toFloat();
                } else if (array instanceof double[] doubles) {
                    doubles[i] = read(number, cell, delimiter).toDouble();
                } else {
                    ((long[]) array)[i] = whole(number, cell, delimiter, element);
                }
            } catch (ArithmeticException | DataException e) {
                missing.set(i);
                bad.accept(
                        wanted[i],
                        "column \"" + name + "\": "
                                + (e instanceof DataException
                                        ? e.getMessage()
                                        : Texts.quote(cell.trimmed()) + " has no exact " + type
                                                + " value; set columnType(...) to one that holds it"));
            }
        }
        return Column.of(type, Tensor.of(array).as(element), missing);
    }

    private long whole(NumberText number, CellReader cell, char delimiter, ElementType element) {
        if (type instanceof ColumnType.Timestamp timestamp) {
            return timestamp.count(Dates.parse(cell.trimmed(), order, options.dateOrder() != null));
        }
        if (type instanceof ColumnType.Category category) {
            Vocabulary known = category.vocabulary();
            String text = requireNonNull(cell.written());
            OptionalInt code = known.codeOf(text);
            return (code.isEmpty() && text.matches("-?\\d{1,18}") ? known.codeOf(Long.parseLong(text)) : code)
                    .orElseThrow(() -> new DataException(Texts.quote(text) + " is not in the vocabulary"));
        }
        if (element == ElementType.BOOL && cell.trimmed().matches("(?i)true|false")) {
            return cell.trimmed().equalsIgnoreCase("true") ? 1 : 0;
        }
        long value = read(number, cell, delimiter).toLong();
        if (!element.holds(value)) {
            throw new ArithmeticException();
        }
        return value;
    }

    private NumberText read(NumberText number, CellReader cell, char delimiter) {
        boolean valid = number.read(cell.cells.text, cell.from, cell.to, mark == null ? '.' : mark);
        if (mark == null && (!valid || number.marked)) {
            valid = readInDoubt(number, cell, delimiter, valid);
        }
        if (!valid) {
            throw new DataException(Texts.quote(cell.trimmed())
                    + " is not a number; correct it, or set missing(...) if it stands for no value");
        }
        return number;
    }

    /** With no proof either way, only a file with semicolons is likely to have decimal commas. */
    private static boolean readInDoubt(NumberText number, CellReader cell, char delimiter, boolean withPoint) {
        boolean likelyComma = delimiter == ';';
        if (withPoint && number.floating && !likelyComma) {
            return true;
        }
        NumberText other = new NumberText();
        if (!other.read(cell.cells.text, cell.from, cell.to, ',')
                || (withPoint && other.toDouble() == number.toDouble())) {
            return withPoint;
        }
        if (withPoint || !likelyComma) {
            throw new DataException(
                    "the number " + Texts.quote(cell.trimmed())
                            + " is ambiguous; set decimalMark(...) to say whether a point or a comma marks decimals, or columnType(...) to read it as a string");
        }
        return number.read(cell.cells.text, cell.from, cell.to, ',');
    }
}
