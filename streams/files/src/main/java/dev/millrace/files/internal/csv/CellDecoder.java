package dev.millrace.files.internal.csv;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.Texts;
import dev.millrace.files.internal.text.DateReader;
import dev.millrace.files.internal.text.NumberText;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.Vocabulary;
import dev.millrace.rows.internal.storage.Appender;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.TextAppender;
import java.util.BitSet;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Turns one column's cells into values, a row at a time. */
final class CellDecoder {
    private final CsvColumn column;
    private final Cell cell;
    private final char delimiter;
    private final char mark;
    private final NumberText number = new NumberText();
    private final BitSet missing = new BitSet(0);
    private final int rows;

    // One of these takes the values, unless the column has none.
    private final @Nullable TextAppender texts;
    private final float @Nullable [] floats;
    private final double @Nullable [] doubles;
    private final long @Nullable [] wholes;

    private final @Nullable DateReader dates;
    private final boolean isInt64;

    CellDecoder(CsvColumn column, CsvDialect dialect, CsvFields record, int rows) {
        this.column = column;
        this.rows = rows;
        cell = new Cell(record, dialect.positionOf(column.name()), column.markers());
        delimiter = dialect.delimiter();
        mark = column.mark() == null ? '.' : column.mark();
        ColumnType type = column.type();
        texts = type.equals(ColumnType.STRING) ? new TextAppender(rows) : null;
        floats = type.equals(ColumnType.FLOAT32) ? new float[rows] : null;
        doubles = type.equals(ColumnType.FLOAT64) ? new double[rows] : null;
        wholes = type.layout() != null && floats == null && doubles == null ? new long[rows] : null;
        dates = type instanceof ColumnType.Timestamp time ? new DateReader(time, column.order(), column.options().dateOrder() != null) : null;
        isInt64 = type.equals(ColumnType.INT64);
    }

    /** Takes the current record's cell. Returns what is wrong with it, or null. */
    @Nullable
    String add(int row) {
        try {
            if (texts != null ? !cell.hasText() : !cell.hasValue()) {
                addMissing(row);
            } else if (texts != null) {
                texts.add(cell.record.text, cell.record.starts[cell.field], cell.record.ends[cell.field]);
            } else if (floats != null) {
                floats[row] = number().toFloat();
            } else if (doubles != null) {
                doubles[row] = number().toDouble();
            } else if (wholes != null) {
                wholes[row] = isInt64 ? number().toLong() : otherWhole();
            }
            return null;
        } catch (ArithmeticException | DataException e) {
            missing.set(row);
            return "column \"" + column.name() + "\": " + (e instanceof DataException ? e.getMessage()
                    : Texts.quote(cell.trimmed()) + " has no exact " + column.type() + " value; set columnType(...) to one that holds it");
        }
    }

    void addMissing(int row) {
        if (texts != null) {
            texts.addMissing(1);
        } else {
            missing.set(row);
        }
    }

    Storage finish() {
        ColumnType.Dense layout = column.type().layout();
        if (layout == null) {
            return texts != null ? texts.finish() : Appender.allMissing(column.type(), rows);
        }
        Object array = floats != null ? floats : doubles != null ? doubles
                : Tensor.wrap(ElementType.INT64, new int[] {rows}, requireNonNull(wholes)).as(layout.element()).array();
        return new DenseStorage(column.type(), rows, array, missing);
    }

    private long otherWhole() {
        if (dates != null) {
            return dates.count(cell.record.text, cell.from, cell.to);
        }
        if (column.type() instanceof ColumnType.Category category) {
            Vocabulary known = category.vocabulary();
            String text = cell.written();
            OptionalInt code = known.codeOf(text);
            return (code.isEmpty() && text.matches("-?\\d{1,18}") ? known.codeOf(Long.parseLong(text)) : code)
                    .orElseThrow(() -> new DataException(Texts.quote(text) + " is not in the vocabulary"));
        }
        ElementType element = requireNonNull(column.type().layout()).element();
        if (element == ElementType.BOOL && CellEvidence.isBoolean(cell.record.text, cell.from, cell.to)) {
            return cell.to - cell.from == "true".length() ? 1 : 0;
        }
        long value = number().toLong();
        if (!element.holds(value)) {
            throw new ArithmeticException();
        }
        return value;
    }

    private NumberText number() {
        boolean valid = number.read(cell.record.text, cell.from, cell.to, mark);
        if (column.mark() == null && (!valid || number.marked)) {
            valid = readInDoubt(valid);
        }
        if (!valid) {
            throw new DataException(Texts.quote(cell.trimmed()) + " is not a number; correct it, or set missing(...) if it stands for no value");
        }
        return number;
    }

    /** With no proof either way, only a file with semicolons is likely to have decimal commas. */
    private boolean readInDoubt(boolean withPoint) {
        boolean likelyComma = delimiter == ';';
        if (withPoint && number.floating && !likelyComma) {
            return true;
        }
        NumberText other = new NumberText();
        if (!other.read(cell.record.text, cell.from, cell.to, ',')
                || (withPoint && other.toDouble() == number.toDouble())) {
            return withPoint;
        }
        if (withPoint || !likelyComma) {
            throw new DataException(
                    "the number " + Texts.quote(cell.trimmed())
                            + " is ambiguous; set decimalMark(...) to say whether a point or a comma marks decimals, or columnType(...) to read it as a string");
        }
        return number.read(cell.record.text, cell.from, cell.to, ',');
    }
}
