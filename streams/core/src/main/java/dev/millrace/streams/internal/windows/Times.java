package dev.millrace.streams.internal.windows;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.streams.WindowOptions;
import java.time.Duration;

/** A chunk's time column as longs, and what a step from one to another means. Floats are their bits. */
final class Times {
    /** How a reading follows the one before it. */
    enum Step {
        BACK,
        CLOSE,
        GAP
    }

    private final DenseStorage values;
    private final ElementType element;
    private final long largestCount;
    private final double largest;

    /** Throws a {@link DataException} if the gap is not of the column's kind. */
    Times(WindowOptions.Gap gap, DenseStorage values) {
        this.values = values;
        element = values.layout.element();
        largest = gap.difference();
        Duration duration = gap.duration();
        if (values.type() instanceof ColumnType.Timestamp time && duration != null) {
            largestCount = time.unit().convert(duration);
        } else if (Shelf.holdsNumbers(values.type()) && values.layout.shape().isEmpty() && duration == null) {
            largestCount = (long) largest;
        } else {
            throw new DataException("The time column \"%s\" holds %s, so its largest gap must be a %s"
                    .formatted(gap.column(), values.type(), duration == null ? "Duration" : "number"));
        }
    }

    static boolean canHold(ColumnType type) {
        return type instanceof ColumnType.Timestamp
                || (Shelf.holdsNumbers(type)
                        && requireNonNull(type.layout()).shape().isEmpty());
    }

    boolean isMissing(int row) {
        return values.isMissing(row)
                || (element.isFloating() && Double.isNaN(Elements.getDouble(element, values.array(), row)));
    }

    long at(int row) {
        return element.isFloating()
                ? Double.doubleToLongBits(Elements.getDouble(element, values.array(), row))
                : Elements.getLong(element, values.array(), row);
    }

    Step step(long before, long after) {
        if (!element.isFloating()) {
            return after < before
                    ? Step.BACK
                    : Long.compareUnsigned(after - before, largestCount) > 0 ? Step.GAP : Step.CLOSE;
        }
        double from = Double.longBitsToDouble(before);
        double to = Double.longBitsToDouble(after);
        double size = Math.max(Math.abs(from), Math.abs(to));
        // From 0.3 to 0.4 is a little over 0.1 in floats.
        double rounding = 2 * (element == ElementType.FLOAT32 ? Math.ulp((float) size) : Math.ulp(size));
        return to < from ? Step.BACK : to - from > largest + rounding ? Step.GAP : Step.CLOSE;
    }

    /** Returns a column of what {@link #at} gave. */
    static DenseStorage column(ColumnType type, long[] times) {
        DenseStorage column = DenseStorage.allocate(type, times.length);
        ElementType element = column.layout.element();
        for (int row = 0; row < times.length; row++) {
            if (element.isFloating()) {
                Elements.setDouble(element, column.array(), row, Double.longBitsToDouble(times[row]));
            } else {
                Elements.setLong(element, column.array(), row, times[row]);
            }
        }
        return column;
    }
}
