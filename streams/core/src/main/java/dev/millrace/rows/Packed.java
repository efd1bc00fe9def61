package dev.millrace.rows;

import dev.millrace.rows.internal.collate.ArrayRows;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.storage.ArraySlice;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Elements;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Rows of different lengths, end to end. Row {@code r} is {@code values} from {@code offsets[r]} up to {@code offsets[r + 1]}.
 *
 * @param offsets int64, one more than there are rows
 */
public record Packed(Tensor values, Tensor offsets) {
    static Packed of(ArrayRows arrays) {
        @Nullable ArraySlice[] rows = arrays.rows();
        int[] shape = Arrays.stream(rows)
                .filter(row -> row != null && row.size() > 0)
                .findFirst()
                .map(row -> row.shape().clone())
                .orElse(new int[arrays.rank()]);
        long[] offsets = new long[rows.length + 1];
        ColumnBuilder.forEachPresent(rows, (value, i) -> {
            ArraySlice row = (ArraySlice) value;
            if (row.size() > 0 && !Arrays.equals(row.shape(), 1, row.rank(), shape, 1, shape.length)) {
                throw new BadValue("rows of shapes " + Arrays.toString(shape) + " and " + Arrays.toString(row.shape())
                        + " differ in more than their length; pad them instead");
            }
            offsets[i + 1] = row.size() > 0 ? row.dimension(0) : 0;
        });
        Arrays.parallelPrefix(offsets, Long::sum);
        shape[0] = Math.toIntExact(offsets[rows.length]);
        Object values = Elements.allocate(arrays.element(), Elements.count(shape));
        int at = 0;
        for (ArraySlice row : rows) {
            if (row != null) {
                System.arraycopy(row.array(), row.start(), values, at, row.size());
                at += row.size();
            }
        }
        return new Packed(Tensor.wrap(arrays.element(), shape, values), Tensor.of(offsets));
    }
}
