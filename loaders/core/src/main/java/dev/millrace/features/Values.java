package dev.millrace.features;

import static java.util.Objects.requireNonNull;

import dev.millrace.internal.Shown;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.Entries;
import dev.millrace.rows.internal.text.Markers;
import dev.millrace.rows.internal.text.TextValues;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a value by what it means and not by its column's type, which can differ between training and serving. */
final class Values {
    /** A standardised number beyond this is a bad record. Its square is no float32. */
    static final double LARGEST = 1e19;

    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{M}\\p{N}]+");

    private Values() {}

    /** Calls the action for each row, with null if the value or the whole column is missing, and tells a failure where it was. */
    static void forEach(Rows rows, String name, Action action) {
        Column column = rows.schema().has(name) ? rows.column(name) : null;
        for (int row = 0; row < rows.size(); row++) {
            try {
                action.accept(column == null ? null : column.get(row), row);
            } catch (DataException e) {
                throw badRow(rows, name, row, e.problem());
            }
        }
    }

    static DataException badRow(Rows rows, String name, int row, String problem) {
        return new DataException(rows.origins().get(row), "column \"" + name + "\": " + problem, null);
    }

    static ColumnType typeOf(Rows rows, String name) {
        return rows.schema().has(name) ? rows.schema().type(name) : ColumnType.NULL;
    }

    static double seconds(long whole, long nanos) {
        return (double) whole + (double) nanos / 1e9;
    }

    interface Action {
        void accept(@Nullable Object value, int row);
    }

    /** Returns a number, or an array or list of them, flat and with NaN for a missing one. A time is its seconds since 1970. */
    static double[] numbers(@Nullable Object value) {
        if (value instanceof String text && TextValues.json(text.strip()) instanceof List<?> written) {
            return numbers(written);
        }
        if (value instanceof List<?> items) {
            return items.stream()
                    .flatMapToDouble(item -> Arrays.stream(numbers(item)))
                    .toArray();
        }
        if (value instanceof SparseVector sparse) {
            return Column.of(ColumnType.dense(ElementType.FLOAT64, sparse.width()), List.of(sparse))
                    .toDoubleArray();
        }
        return value instanceof Tensor tensor ? tensor.toDoubleArray() : new double[] {number(value)};
    }

    static double number(@Nullable Object value) {
        if (value instanceof Number number) {
            return number.doubleValue();
        }
        if (value instanceof Boolean flag) {
            return flag ? 1 : 0;
        }
        if (value instanceof String text) {
            return number(TextValues.read(text, ColumnType.FLOAT64));
        }
        if (value instanceof TemporalAccessor time) {
            Instant instant = time instanceof LocalDate date
                    ? date.atStartOfDay().toInstant(ZoneOffset.UTC)
                    : time instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : Instant.from(time);
            return seconds(instant.getEpochSecond(), instant.getNano());
        }
        if (value != null) {
            throw new DataException("expected a number or a time, got a " + nameOf(value));
        }
        return Double.NaN;
    }

    /** Reads a time as a server or a topic usually has it. A marker is none. */
    static @Nullable Object time(String text) {
        Object plain = TextValues.time(text);
        if (plain != null || isMarker(text)) {
            return plain;
        }
        try {
            return text.contains("T")
                    ? DateTimeFormatter.ISO_DATE_TIME.parseBest(text, ZonedDateTime::from, LocalDateTime::from)
                    : LocalDate.parse(text).atStartOfDay();
        } catch (DateTimeException e) {
            throw new DataException(
                    "expected a time, or text such as 2024-03-14 or 2024-03-14T05:06:07Z, got \"" + Shown.value(text)
                            + '"',
                    e);
        }
    }

    /** Returns a category's name. 7, 7.0 and "7" are one category, as they are in a CSV file. */
    static String key(Object value) {
        if (value instanceof BigDecimal decimal && decimal.compareTo(BigDecimal.valueOf(decimal.longValue())) == 0) {
            return Long.toString(decimal.longValue());
        }
        if (value instanceof Double || value instanceof Float) {
            double number = ((Number) value).doubleValue();
            return number == (double) (long) number ? Long.toString((long) number) : value.toString();
        }
        if (value instanceof Number || value instanceof Boolean || value instanceof CharSequence) {
            return value.toString();
        }
        throw new DataException("expected a string or a number as a category, got a " + nameOf(value));
    }

    /** Returns the category of a value, or those of a list's items. */
    static List<String> keys(@Nullable Object value) {
        if (!isPlain(value) && value instanceof List<?> items) {
            return items.stream().flatMap(item -> keys(item).stream()).toList();
        }
        return value instanceof Tensor tensor
                ? keys(tensor.toNested())
                : isMissing(value) ? List.of() : List.of(key(requireNonNull(value)));
    }

    /** Whether {@link #numbers} takes this value. */
    static boolean isNumeric(@Nullable Object value) {
        return value instanceof List<?> items
                ? items.stream().allMatch(Values::isNumeric)
                : value == null
                        || value instanceof Number
                        || value instanceof Boolean
                        || value instanceof Tensor
                        || value instanceof Instant
                        || value instanceof LocalDateTime
                        || value instanceof ZonedDateTime;
    }

    static boolean isMissing(@Nullable Object value) {
        return value == null || (value instanceof Number number && Double.isNaN(number.doubleValue()));
    }

    /** Whether a value is missing if it stands among numbers or times. */
    static boolean isMarker(@Nullable Object value) {
        return value instanceof String text && (text.isBlank() || Markers.isUsual(text));
    }

    /** Gives the key and the value of each entry of a map, as a request has it or as a column does. */
    static void forEachEntry(@Nullable Object map, BiConsumer<@Nullable Object, @Nullable Object> action) {
        if (map instanceof Map<?, ?> own) {
            own.forEach(action);
        } else if (map instanceof List<?> entries) {
            entries.forEach(entry ->
                    action.accept(((Map<?, ?>) entry).get(Entries.KEY), ((Map<?, ?>) entry).get(Entries.VALUE)));
        }
    }

    static boolean isList(@Nullable Object value) {
        return !isPlain(value) && (value instanceof List || value instanceof Tensor);
    }

    /** Ask this first in a loop over rows. Finding that a value lacks an interface takes many times as long. */
    static boolean isPlain(@Nullable Object value) {
        return value instanceof String || value instanceof Number;
    }

    static List<String> words(@Nullable Object value) {
        List<String> words = new ArrayList<>();
        for (String text : keys(value)) {
            for (Matcher word = WORD.matcher(text.toLowerCase(Locale.ROOT)); word.find(); ) {
                words.add(word.group());
            }
        }
        return words;
    }

    private static String nameOf(Object value) {
        return value instanceof Map ? "map" : value.getClass().getSimpleName();
    }
}
