package dev.millrace.files.internal.numpy;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.StoredValues;
import dev.millrace.internal.Shown;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.ObjectStorage;
import dev.millrace.rows.internal.storage.Storage;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * One column of a NumPy array.
 *
 * @param kind NumPy's letter for it
 * @param offset where it starts in a row
 * @param unit that of a time
 */
record NumpyField(
        String name, char kind, int itemBytes, ByteOrder order, List<Integer> shape, int offset, String unit) {
    private static final Pattern DESCRIPTION = Pattern.compile("([<>|=])([biufMmUSV])(\\d{1,8})(?:\\[(\\w+)])?");
    private static final Map<String, TimeUnit> UNITS = Map.of(
            "D",
            TimeUnit.DAYS,
            "h",
            TimeUnit.HOURS,
            "m",
            TimeUnit.MINUTES,
            "s",
            TimeUnit.SECONDS,
            "ms",
            TimeUnit.MILLISECONDS,
            "us",
            TimeUnit.MICROSECONDS,
            "ns",
            TimeUnit.NANOSECONDS);
    private static final long NOT_A_TIME = Long.MIN_VALUE;

    static NumpyField of(String name, String description, List<Integer> shape, int offset) {
        Matcher parts = DESCRIPTION.matcher(description);
        char kind = parts.matches() ? parts.group(2).charAt(0) : '?';
        if (kind == '?'
                || (kind == 'M' && !UNITS.containsKey(String.valueOf(parts.group(4))))
                || (kind == 'V' && !name.isEmpty())
                || ("MmUS".indexOf(kind) >= 0 && !shape.isEmpty())) {
            throw new DataException(
                    description.endsWith("O")
                            ? "it holds Python objects, which only Python can read safely; save numbers, or a table as Parquet"
                            : "it holds " + Shown.quoted(description)
                                    + (shape.isEmpty() ? "" : " in rows of shape " + shape)
                                    + "; save numbers, or one text or time in a row");
        }
        return new NumpyField(
                name,
                kind,
                Integer.parseInt(parts.group(3)) * (kind == 'U' ? Integer.BYTES : 1),
                parts.group(1).equals(">") ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN,
                shape,
                offset,
                String.valueOf(parts.group(4)));
    }

    int width() {
        return new ColumnType.Dense(ElementType.BOOL, shape).width();
    }

    ColumnType type() {
        return switch (kind) {
            case 'U' -> ColumnType.STRING;
            case 'S' -> ColumnType.BYTES;
            case 'M' -> new ColumnType.Timestamp(Collections.min(List.of(timeUnit(), TimeUnit.SECONDS)), null);
            default -> new ColumnType.Dense(numbers().element(), shape);
        };
    }

    private TimeUnit timeUnit() {
        return requireNonNull(UNITS.get(unit));
    }

    private StoredValues.NumberKind numbers() {
        return kind == 'b'
                ? new StoredValues.NumberKind(1, ElementType.BOOL, false)
                : kind == 'f'
                        ? StoredValues.NumberKind.floating(itemBytes)
                        : StoredValues.NumberKind.whole(itemBytes, kind != 'u');
    }

    /** Reads the values of so many rows, which lie end to end. */
    Storage read(ByteBuffer bytes, int rows, ColumnType wanted) {
        if (kind == 'U' || kind == 'S') {
            return new ObjectStorage(
                    type(),
                    IntStream.range(0, rows)
                            .mapToObj(row ->
                                    text(bytes.slice(row * itemBytes, itemBytes).order(order)))
                            .toArray());
        }
        Object values = StoredValues.numbers(bytes.order(order), numbers(), rows * width());
        BitSet missing = new BitSet(0);
        if (numbers().mayOverflow()) {
            Storage flat = StoredValues.unsigned((long[]) values, missing, wanted.equals(ColumnType.STRING));
            if (flat instanceof ObjectStorage) {
                return shape.isEmpty()
                        ? flat
                        : new ListStorage(
                                IntStream.rangeClosed(0, rows)
                                        .map(row -> row * width())
                                        .toArray(),
                                flat,
                                missing);
            }
        }
        if ((kind == 'M' || kind == 'm') && values instanceof long[] counts) {
            long factor = kind == 'M' ? Math.max(1, timeUnit().toSeconds(1)) : 1;
            for (int row = 0; row < rows; row++) {
                missing.set(row, counts[row] == NOT_A_TIME);
                counts[row] = missing.get(row) ? 0 : Math.multiplyExact(counts[row], factor);
            }
        }
        return new DenseStorage(type(), rows, values, missing);
    }

    /** NumPy fills each up with zeros. */
    private Object text(ByteBuffer item) {
        int step = kind == 'U' ? Integer.BYTES : 1;
        int length = itemBytes / step;
        while (length > 0 && (step == 1 ? item.get(length - 1) : item.getInt(step * (length - 1))) == 0) {
            length--;
        }
        Object units = Tensor.read(item, step == 1 ? ElementType.INT8 : ElementType.INT32, length)
                .array();
        return units instanceof int[] codePoints ? new String(codePoints, 0, length) : units;
    }
}
