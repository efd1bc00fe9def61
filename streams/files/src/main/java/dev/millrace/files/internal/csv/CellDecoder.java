package dev.millrace.files.internal.csv;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.text.ShortNumber;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.Vocabulary;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.storage.Appender;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.TextAppender;
import dev.millrace.rows.internal.text.DateReader;
import dev.millrace.rows.internal.text.Markers;
import dev.millrace.rows.internal.text.NumberText;
import java.util.BitSet;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Turns one column's cells into values, some rows at a time. */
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
    private final @Nullable Appender lists;

    private final @Nullable DateReader dates;

    /** Whether a plain number means itself, as it does unless one is a marker. */
    private final boolean hasShortNumbers;

    CellDecoder(CsvColumn column, CsvDialect dialect, CsvCells cells, int rows) {
        this.column = column;
        this.rows = rows;
        cell = new Cell(cells, dialect.positionOf(column.name()), column.markers());
        delimiter = dialect.delimiter();
        mark = column.mark() == null ? '.' : column.mark();
        ColumnType type = column.type();
        texts = type.equals(ColumnType.STRING) ? new TextAppender(rows) : null;
        floats = type.equals(ColumnType.FLOAT32) ? new float[rows] : null;
        doubles = type.equals(ColumnType.FLOAT64) ? new double[rows] : null;
        lists = column.holdsLists() ? Appender.of(type, rows) : null;
        wholes = lists == null && type.layout() != null && floats == null && doubles == null ? new long[rows] : null;
        dates = type instanceof ColumnType.Timestamp time ? new DateReader(time, column.dates()) : null;
        hasShortNumbers =
                (floats != null || doubles != null || type.equals(ColumnType.INT64) || type.equals(ColumnType.INT32))
                        && column.markers().stream()
                                .noneMatch(marker -> marker.chars().anyMatch(Character::isDigit));
    }

    /** Takes the cells that are loaded, as the rows from {@code first} on. It reports each bad one by that number. */
    void add(int first, BiConsumer<Integer, String> bad) {
        if (texts != null) {
            addTexts(texts);
            return;
        }
        for (int row = 0; (row = hasShortNumbers ? addShortNumbers(row, first) : row) < cell.cells.rows; row++) {
            try {
                add(row, first + row);
            } catch (ArithmeticException | DataException e) {
                missing.set(first + row);
                if (lists != null) {
                    lists.addMissing(1);
                }
                bad.accept(
                        first + row,
                        "column \"" + column.name() + "\": "
                                + (e instanceof DataException known
                                        ? known.problem()
                                        : Shown.quoted(cell.trimmed()) + " has no exact " + column.type()
                                                + " value; set columnType(...) to one that holds it"));
            }
        }
    }

    private void addTexts(TextAppender all) {
        CsvCells cells = cell.cells;
        int[] bounds = cells.bounds;
        for (int row = 0, at = 2 * cell.column; row < cells.rows; row++, at += 2 * cells.width) {
            if ((bounds[at] < bounds[at + 1] && !cell.hasMarkers()) || cell.moveTo(row) || cell.isText()) {
                all.add(cells.text, bounds[at], bounds[at + 1]);
            } else {
                all.addMissing(1);
            }
        }
    }

    /** Goes on until a cell is anything else, and returns its row. */
    private int addShortNumbers(int from, int first) {
        CsvCells cells = cell.cells;
        byte[] text = cells.text;
        int[] bounds = cells.bounds;
        int row = from;
        for (int at = 2 * (row * cells.width + cell.column); row < cells.rows; row++, at += 2 * cells.width) {
            long number = ShortNumber.read(text, bounds[at], bounds[at + 1], mark);
            if (number == ShortNumber.NONE
                    || (ShortNumber.scale(number) > 0 && (wholes != null || column.mark() == null))) {
                break;
            }
            if (doubles != null) {
                doubles[first + row] = ShortNumber.toDouble(number);
            } else if (floats != null) {
                floats[first + row] = ShortNumber.toFloat(number);
            } else {
                requireNonNull(wholes)[first + row] = ShortNumber.toLong(number);
            }
        }
        return row;
    }

    private void add(int row, int place) {
        if (lists != null) {
            lists.add(ColumnBuilder.read(new Object[] {cell.moveTo(row) ? cell.trimmed() : null}, column.type()), 0, 1);
        } else if (!cell.moveTo(row) || isUsualMarker()) {
            missing.set(place);
        } else if (floats != null) {
            floats[place] = number().toFloat();
        } else if (doubles != null) {
            doubles[place] = number().toDouble();
        } else if (wholes != null) {
            wholes[place] = whole();
        }
    }

    /** Among floats, NaN is itself. A category is text. */
    private boolean isUsualMarker() {
        return !(column.type() instanceof ColumnType.Category)
                && Markers.isUsual(cell.cells.text, cell.from, cell.to)
                && (wholes != null || !number.read(cell.cells.text, cell.from, cell.to, mark));
    }

    Storage finish() {
        if (lists != null) {
            return lists.finish();
        }
        ColumnType.Dense layout = column.type().layout();
        if (layout == null) {
            return texts != null ? texts.finish() : Appender.allMissing(column.type(), rows);
        }
        Object array = floats != null
                ? floats
                : doubles != null
                        ? doubles
                        : Tensor.wrap(ElementType.INT64, new int[] {rows}, requireNonNull(wholes))
                                .as(layout.element())
                                .array();
        return new DenseStorage(column.type(), rows, array, missing);
    }

    private long whole() {
        if (dates != null) {
            return dates.count(cell.cells.text, cell.from, cell.to);
        }
        if (column.type() instanceof ColumnType.Category category) {
            Vocabulary known = category.vocabulary();
            String text = cell.written();
            OptionalInt code = known.codeOf(text);
            return (code.isEmpty() && text.matches("-?\\d{1,18}") ? known.codeOf(Long.parseLong(text)) : code)
                    .orElseThrow(() -> new DataException(Shown.quoted(text) + " is not in the vocabulary"));
        }
        ElementType element = requireNonNull(column.type().layout()).element();
        if (element == ElementType.BOOL && CellEvidence.isBoolean(cell.cells.text, cell.from, cell.to)) {
            return cell.to - cell.from == "true".length() ? 1 : 0;
        }
        long value = number().toLong();
        if (!element.holds(value)) {
            throw new ArithmeticException();
        }
        return value;
    }

    private NumberText number() {
        boolean valid = number.read(cell.cells.text, cell.from, cell.to, mark);
        if (column.mark() == null && (!valid || number.marked)) {
            valid = readInDoubt(valid);
        }
        if (!valid) {
            throw new DataException(Shown.quoted(cell.trimmed())
                    + " is not a number; correct it, or set missing(...) if it stands for no value");
        }
        return number;
    }

    /** With no proof either way, decimal commas are likely only beside semicolons or in euros. */
    private boolean readInDoubt(boolean withPoint) {
        boolean likelyComma = delimiter == ';' || (withPoint && number.unit == '\u20AC');
        if (withPoint && number.floating && !likelyComma) {
            return true;
        }
        NumberText other = new NumberText();
        if (!other.read(cell.cells.text, cell.from, cell.to, ',')
                || (withPoint && other.toDouble() == number.toDouble())) {
            return withPoint;
        }
        if (withPoint || !likelyComma) {
            throw new DataException(CellEvidence.ambiguous(cell.trimmed()));
        }
        return number.read(cell.cells.text, cell.from, cell.to, ',');
    }
}
