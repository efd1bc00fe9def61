package dev.millrace.features;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.ColumnView;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.ListStorage;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The categories in a column, as a coder's numbers. A row has those from {@link #from} up to {@link #to}, among which a missing one is
 * {@link ColumnView#NONE}.
 *
 * @param offsets null if each row has one
 */
record Keys(int @Nullable [] offsets, int[] codes) {
    static Keys of(Rows rows, String name, Coder coder) {
        ColumnType type = Values.typeOf(rows, name);
        if (isKey(type)) {
            return new Keys(null, coded(rows.column(name).view(), coder));
        }
        if (type instanceof ColumnType.ListOf list && isKey(list.item())) {
            ListStorage lists = (ListStorage) rows.column(name).view().stored();
            return new Keys(lists.offsets(), coded(ColumnView.of(lists.items()), coder));
        }
        return of(rows, name, coder, Values::keys);
    }

    /** Takes each value apart with a function. */
    static Keys of(Rows rows, String name, Coder coder, Function<@Nullable Object, List<String>> keysOf) {
        int[] offsets = new int[rows.size() + 1];
        IntStream.Builder codes = IntStream.builder();
        Values.forEach(rows, name, (value, row) -> {
            List<String> keys = keysOf.apply(value);
            keys.forEach(key -> codes.add(coder.code(key)));
            offsets[row + 1] = offsets[row] + keys.size();
        });
        return new Keys(offsets, codes.build().toArray());
    }

    /** Returns one number for each row, and refuses lists. */
    static int[] oneEach(Rows rows, String name, Coder coder) {
        if (isKey(Values.typeOf(rows, name))) {
            return coded(rows.column(name).view(), coder);
        }
        int[] codes = new int[rows.size()];
        Values.forEach(rows, name, (value, row) -> {
            if (Values.isList(value)) {
                throw new DataException("expected one value, got a list");
            }
            codes[row] = value == null || Values.isMissing(value) ? ColumnView.NONE : coder.code(Values.key(value));
        });
        return codes;
    }

    int from(int row) {
        return offsets == null ? row : offsets[row];
    }

    int to(int row) {
        return from(row + 1);
    }

    /** Lays out each row's values, without those that equal the filler, and fills the rows up to the longest. {@code offsets} is as in a {@link Keys}. */
    static Tensor padded(int @Nullable [] offsets, long[] values, int rows, long filler) {
        if (offsets == null) {
            return Tensor.of(values, rows, 1);
        }
        int longest = 1;
        for (int row = 0; row < rows; row++) {
            int present = 0;
            for (int i = offsets[row]; i < offsets[row + 1]; i++) {
                present += values[i] == filler ? 0 : 1;
            }
            longest = Math.max(longest, present);
        }
        long[] padded = new long[Math.multiplyExact(rows, longest)];
        for (int row = 0; row < rows; row++) {
            int at = row * longest;
            for (int i = offsets[row]; i < offsets[row + 1]; i++) {
                if (values[i] != filler) {
                    padded[at++] = values[i];
                }
            }
            Arrays.fill(padded, at, (row + 1) * longest, filler);
        }
        return Tensor.of(padded, rows, longest);
    }

    static boolean isKey(ColumnType type) {
        return type.equals(ColumnType.STRING) || type.equals(ColumnType.INT64) || type.equals(ColumnType.INT32);
    }

    private static int[] coded(ColumnView view, Coder coder) {
        if (!(view.type() instanceof ColumnType.Dense dense)) {
            return view.coded(coder);
        }
        DenseStorage numbers = (DenseStorage) view.stored();
        int[] codes = new int[numbers.size()];
        for (int i = 0; i < codes.length; i++) {
            codes[i] = numbers.isMissing(i)
                    ? ColumnView.NONE
                    : coder.code(Elements.getLong(dense.element(), numbers.array(), i));
        }
        return codes;
    }
}
