package dev.millrace.features;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.Consumer;
import java.util.function.ToDoubleFunction;

/** Reads a column as numbers, so many for each row and with NaN for a missing one. A time is its seconds since 1970. */
final class Quantities {
    private Quantities() {}

    /** The result must not be changed. */
    static double[] of(Rows rows, String name, int width) {
        ColumnType type = Values.typeOf(rows, name);
        if (isNumbers(type, width)) {
            return flat((DenseStorage) rows.column(name).view().stored());
        }
        double[] all = new double[Math.multiplyExact(rows.size(), width)];
        Arrays.fill(all, Double.NaN);
        if (type instanceof ColumnType.ListOf list && isNumbers(list.item(), 1)) {
            ListStorage lists = (ListStorage) rows.column(name).view().stored();
            double[] items = flat((DenseStorage) lists.items());
            for (int row = 0; row < rows.size(); row++) {
                int length = lists.length(row);
                if (length != width && !lists.isMissing(row)) {
                    throw Values.badRow(rows, name, row, wrongCount(width, length));
                }
                System.arraycopy(items, lists.offsets()[row], all, row * width, length);
            }
            return all;
        }
        Values.forEach(rows, name, (value, row) -> {
            if (value != null && !Values.isMarker(value)) {
                double[] numbers = Values.numbers(value);
                if (numbers.length != width) {
                    throw new DataException(wrongCount(width, numbers.length));
                }
                System.arraycopy(numbers, 0, all, row * width, width);
            }
        });
        return all;
    }

    /** Like {@link #of}, where each row must be one value and no list of one. */
    static double[] oneEach(Rows rows, String name, ToDoubleFunction<Object> numberOf) {
        if (isSingle(Values.typeOf(rows, name))) {
            return flat((DenseStorage) rows.column(name).view().stored());
        }
        double[] all = new double[rows.size()];
        Values.forEach(
                rows, name, (value, row) -> all[row] = value == null ? Double.NaN : numberOf.applyAsDouble(value));
        return all;
    }

    static boolean isSingle(ColumnType type) {
        return type instanceof ColumnType.Timestamp
                || (type instanceof ColumnType.Dense dense && dense.shape().isEmpty());
    }

    /** Whether {@link #forEach} takes this type. */
    static boolean areStored(ColumnType type) {
        return isNumbers(type instanceof ColumnType.ListOf list ? list.item() : type, 1)
                || type instanceof ColumnType.Dense;
    }

    /** Gives the numbers of each row that is not missing, whatever their count. */
    static void forEach(Column column, Consumer<double[]> action) {
        Storage stored = column.view().stored();
        int[] offsets = stored instanceof ListStorage lists ? lists.offsets() : null;
        DenseStorage items = (DenseStorage) (stored instanceof ListStorage lists ? lists.items() : stored);
        double[] all = flat(items);
        for (int row = 0; row < stored.size(); row++) {
            if (!stored.isMissing(row)) {
                action.accept(
                        offsets != null
                                ? Arrays.copyOfRange(all, offsets[row], offsets[row + 1])
                                : Arrays.copyOfRange(all, row * items.width, (row + 1) * items.width));
            }
        }
    }

    private static String wrongCount(int expected, int got) {
        return "expected " + expected + " numbers, got " + got;
    }

    private static boolean isNumbers(ColumnType type, int width) {
        return type instanceof ColumnType.Dense dense
                ? dense.width() == width
                : type instanceof ColumnType.Timestamp && width == 1;
    }

    static double[] flat(DenseStorage stored) {
        if (stored.array() instanceof double[] own
                && own.length == stored.size() * stored.width
                && !stored.hasMissing()) {
            return own;
        }
        double[] numbers = new double[stored.size() * stored.width];
        if (stored.type() instanceof ColumnType.Timestamp time && stored.array() instanceof long[] counts) {
            long nanosInUnit = time.unit().toNanos(1);
            long inSecond = 1_000_000_000 / nanosInUnit;
            for (int i = 0; i < numbers.length; i++) {
                numbers[i] = Values.seconds(
                        Math.floorDiv(counts[i], inSecond), Math.floorMod(counts[i], inSecond) * nanosInUnit);
            }
        } else if (stored.array() instanceof long[] wholes) {
            for (int i = 0; i < numbers.length; i++) {
                numbers[i] = (double) wholes[i]; // The nearest will do for a feature.
            }
        } else {
            Elements.copy(stored.layout.element(), stored.array(), 0, ElementType.FLOAT64, numbers, 0, numbers.length);
        }
        BitSet missing = stored.missing;
        for (int row = missing.nextSetBit(0); row >= 0; row = missing.nextSetBit(row + 1)) {
            Arrays.fill(numbers, row * stored.width, (row + 1) * stored.width, Double.NaN);
        }
        return numbers;
    }
}
