package dev.millrace.rows.internal.collate;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.ColumnView;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;

/** Joins numeric columns into one, side by side. */
public final class Stacking {
    private Stacking() {}

    public static Column stack(Rows rows, String name, ElementType element, List<String> columns) {
        List<ColumnView> views =
                columns.stream().map(source -> rows.column(source).view()).toList();
        if (element == ElementType.FLOAT32
                && views.stream().allMatch(view -> view.type().equals(ColumnType.FLOAT32) && view.isComplete())) {
            return columnOf(name, interleave(views, rows.size()), rows.origins());
        }
        List<Tensor> tensors = new ArrayList<>();
        int width = 0;
        for (String source : columns) {
            Column column = rows.column(source);
            if (column.type() instanceof ColumnType.Timestamp) {
                throw new DataException("Column \"" + source
                        + "\" holds times, whose unit can change between batches; turn it into a number in a map");
            }
            Tensor tensor = column.toTensor();
            if (tensor.element() != element) {
                // Through float64, so that a whole number which was asked for as float32 takes the nearest value too.
                Dense layout = ColumnType.dense(element, Arrays.copyOfRange(tensor.shape(), 1, tensor.rank()));
                tensor = (element == ElementType.FLOAT32
                                ? column.as(new Dense(ElementType.FLOAT64, layout.shape()))
                                : column)
                        .as(layout)
                        .toTensor();
            }
            tensors.add(tensor);
            width = Math.addExact(width, widthOf(tensor));
        }
        DenseStorage stacked = DenseStorage.allocate(ColumnType.dense(element, width), rows.size());
        if (element == ElementType.FLOAT32 && tensors.stream().allMatch(tensor -> widthOf(tensor) == 1)) {
            interleave(tensors.stream().map(tensor -> (float[]) tensor.array()).toArray(float[][]::new), 0, stacked);
        } else {
            int at = 0;
            for (Tensor tensor : tensors) {
                place(tensor, stacked, at);
                at += widthOf(tensor);
            }
        }
        return columnOf(name, stacked, rows.origins());
    }

    private static int widthOf(Tensor tensor) {
        return tensor.rank() == 1 ? 1 : Elements.count(Arrays.copyOfRange(tensor.shape(), 1, tensor.rank()));
    }

    private static void place(Tensor tensor, DenseStorage stacked, int at) {
        int width = widthOf(tensor);

        for (int row = 0; row < stacked.size(); row++) {
            System.arraycopy(tensor.array(), row * width, stacked.array(), row * stacked.width + at, width);
        }
    }

    /** A stretch of a chunk is read where it lies. */
    private static DenseStorage interleave(List<ColumnView> views, int rows) {
        boolean inPlace =
                rows > 0 && !views.isEmpty() && views.get(0).selection().isRange();
        DenseStorage stacked = DenseStorage.allocate(ColumnType.dense(ElementType.FLOAT32, views.size()), rows);
        interleave(
                views.stream()
                        .map(view -> (float[]) ((DenseStorage) (inPlace ? view.source(0) : view.stored())).array())
                        .toArray(float[][]::new),
                inPlace ? views.get(0).row(0) : 0,
                stacked);
        return stacked;
    }

    /** Eight columns at a time, so that each line of the result passes through the cache an eighth as often. */
    private static void interleave(float[][] columns, int from, DenseStorage stacked) {
        float[] rows = (float[]) stacked.array();
        int to = from + stacked.size();
        int width = columns.length;
        int first = 0;
        for (; first + 8 <= width; first += 8) {
            float[] a = columns[first];
            float[] b = columns[first + 1];
            float[] c = columns[first + 2];
            float[] d = columns[first + 3];
            float[] e = columns[first + 4];
            float[] f = columns[first + 5];
            float[] g = columns[first + 6];
            float[] h = columns[first + 7];

            for (int row = from, at = first; row < to; row++, at += width) {
                rows[at] = a[row];
                rows[at + 1] = b[row];
                rows[at + 2] = c[row];
                rows[at + 3] = d[row];
                rows[at + 4] = e[row];
                rows[at + 5] = f[row];
                rows[at + 6] = g[row];
                rows[at + 7] = h[row];
            }
        }
        for (; first < width; first++) {
            for (int row = from, at = first; row < to; row++, at += width) {
                rows[at] = columns[first][row];
            }
        }
    }

    private static Column columnOf(String name, Storage values, Origins origins) {
        return StructStorage.of(Map.of(name, values), values.size(), new BitSet(0))
                .rows(origins)
                .column(name);
    }
}
