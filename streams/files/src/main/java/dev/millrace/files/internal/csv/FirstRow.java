package dev.millrace.files.internal.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.internal.DataFile;
import dev.millrace.internal.Shown;
import dev.millrace.rows.internal.text.Dates;
import dev.millrace.rows.internal.text.Markers;
import dev.millrace.rows.internal.text.NumberText;
import dev.millrace.streams.SourceException;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Tells a header from a first row of data, by how each of its cells compares with those below. Either mistake would be silent, so doubt is an error. */
final class FirstRow {
    /** A first number that lies so many times the others' range outside it says nothing. */
    private static final int FAR = 10;

    /** Among more different words than this, the first may come again by chance. */
    private static final int FEW_WORDS = 20;

    private enum Sign {
        NAME,
        DATA,
        UNLIKE,
        NONE
    }

    private record Value(double number, boolean isDate, boolean isWhole) {
        static @Nullable Value of(String cell) {
            byte[] utf8 = cell.getBytes(UTF_8);
            NumberText number = new NumberText();
            try {
                if (utf8.length > 0
                        && (number.read(utf8, 0, utf8.length, '.') || number.read(utf8, 0, utf8.length, ','))
                        && number.isFinite()) {
                    return new Value(number.toFloat(), false, !number.floating);
                }
            } catch (ArithmeticException e) {
                return null;
            }
            Dates.Readings date = Dates.read(cell);
            return date == null ? null : new Value(0, true, false);
        }

        boolean isYear() {
            return isWhole && number >= 1800 && number <= 2100;
        }
    }

    private FirstRow() {}

    /** Takes the records from the first row on, and the names that the user gave. */
    static boolean isHeader(DataFile file, List<CsvRecord> records, List<String> given) {
        List<String> first = cellsOf(records.get(0));
        // Files that were joined repeat their header.
        List<List<String>> below = records.stream()
                .skip(1)
                .filter(row -> CsvTitles.filled(row) > 0)
                .map(FirstRow::cellsOf)
                .filter(row -> !row.equals(first))
                .toList();
        List<Sign> signs = IntStream.range(0, first.size())
                .mapToObj(column -> signOf(
                        first.get(column),
                        below.stream()
                                .filter(row -> column < row.size() && !isGap(row.get(column)))
                                .map(row -> row.get(column))
                                .toList()))
                .toList();
        List<Value> values = valuesIn(first);
        // pandas leaves the name of its index empty.
        boolean headsAnIndex = first.size() > 1
                && first.get(0).isEmpty()
                && !below.isEmpty()
                && below.stream().noneMatch(row -> row.get(0).isEmpty())
                && values.stream().allMatch(Value::isWhole)
                && (values.size() != 1 || values.get(0).number == 0);
        boolean isCounted =
                counts(values) && (values.size() > 3 || values.get(0).isYear() || values.size() == first.size());
        if (first.equals(given)
                || signs.contains(Sign.NAME)
                || (headsAnIndex && (values.size() < 2 || counts(values) || ascends(values)))
                || (isCounted && below.stream().noneMatch(row -> counts(valuesIn(row))))) {
            return true;
        }
        int data = Collections.frequency(signs, Sign.DATA);
        if (values.isEmpty()) {
            if (2 * data <= first.size() && !given.isEmpty()) {
                throw doubt(file, records.get(0), first.get(0));
            }
            return 2 * data <= first.size() || (first.size() == 1 && below.size() == records.size() - 1);
        }
        int unlike = Collections.frequency(signs, Sign.UNLIKE);
        boolean whole = values.stream().allMatch(Value::isWhole);
        // Columns that are numbered, as in a table of counts, are in order, and the rows of data then are not.
        boolean mayBeNumbered = whole
                && ascends(values)
                && values.get(values.size() - 1).number <= 2 * values.size()
                && !below.stream().allMatch(row -> ascends(valuesIn(row)));
        if (!mayBeNumbered && (data > unlike || (values.size() == first.size() && !ascends(values)))) {
            return false;
        }
        boolean overFractions =
                whole && below.stream().flatMap(row -> valuesIn(row).stream()).anyMatch(value -> !value.isWhole);
        if (data == 0 && values.size() < first.size() && (ascends(values) || overFractions)) {
            return true;
        }
        throw doubt(
                file,
                records.get(0),
                first.stream()
                        .filter(cell -> Value.of(cell) != null)
                        .findFirst()
                        .orElseThrow());
    }

    private static Sign signOf(String top, List<String> below) {
        if (isGap(top) || below.isEmpty()) {
            return Sign.NONE;
        }
        Value own = Value.of(top);
        List<Value> values = valuesIn(below);
        if (own == null) {
            boolean flags = below.stream().allMatch(FirstRow::isBoolean);
            return (below.contains(top) && Set.copyOf(below).size() <= FEW_WORDS) || (flags && isBoolean(top))
                    ? Sign.DATA
                    : flags || 10 * values.size() >= 9 * below.size() ? Sign.NAME : Sign.NONE;
        }
        if (values.isEmpty() || values.stream().noneMatch(value -> value.isDate == own.isDate)) {
            return below.size() > 2 || !values.isEmpty() ? Sign.NAME : Sign.UNLIKE;
        }
        DoubleSummaryStatistics range =
                values.stream().mapToDouble(Value::number).summaryStatistics();
        double reach = FAR
                * (range.getMax() > range.getMin()
                        ? range.getMax() - range.getMin()
                        : Math.max(1, Math.abs(range.getMax())));
        boolean isNear = own.number >= range.getMin() - reach && own.number <= range.getMax() + reach;
        return isNear
                        && !(own.isYear()
                                && !values.stream().allMatch(Value::isYear)
                                && (own.number < range.getMin() || own.number > range.getMax()))
                ? Sign.DATA
                : Sign.UNLIKE;
    }

    /** Whether they are the default names of pandas, or years or other whole numbers in even steps. */
    private static boolean counts(List<Value> values) {
        if (values.size() < 2 || !values.stream().allMatch(Value::isWhole)) {
            return false;
        }
        double step = values.get(1).number - values.get(0).number;
        boolean even = IntStream.range(1, values.size())
                .allMatch(i -> values.get(i).number - values.get(i - 1).number == step);
        return (values.stream().allMatch(Value::isYear) && (ascends(values) || (even && step != 0)))
                || (even && step == 1 && (values.get(0).number == 0 || values.size() > 3));
    }

    private static boolean ascends(List<Value> values) {
        return values.size() > 2
                && IntStream.range(1, values.size()).allMatch(i -> values.get(i).number > values.get(i - 1).number);
    }

    private static List<String> cellsOf(CsvRecord record) {
        return record.fields().stream().map(String::strip).toList();
    }

    private static List<Value> valuesIn(List<String> cells) {
        return cells.stream().map(Value::of).filter(Objects::nonNull).toList();
    }

    private static boolean isGap(String cell) {
        return cell.isEmpty() || Markers.isUsual(cell);
    }

    private static boolean isBoolean(String cell) {
        return cell.equalsIgnoreCase("true") || cell.equalsIgnoreCase("false");
    }

    private static SourceException doubt(DataFile file, CsvRecord first, String cell) {
        return new SourceException(
                "%s, line %d: %s could be a value or a column's name; set header(false) if the file has no header, header(true) if this is one, or skipLines(...)"
                        .formatted(file.path(), first.line(), Shown.quoted(cell)));
    }
}
