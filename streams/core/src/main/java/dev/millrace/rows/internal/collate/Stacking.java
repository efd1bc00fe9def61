package dev.millrace.rows.internal.collate;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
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
        if (element == ElementType.FLOAT32
                && width == tensors.size()
                && tensors.stream().allMatch(tensor -> widthOf(tensor) == 1)) {
            interleave(tensors.stream().map(tensor -> (float[]) tensor.array()).toArray(float[][]::new), (float[])
                    stacked.array());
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

    /** Four columns at a time, so that each line of the result passes through the cache a quarter as often. */
    private static void interleave(float[][] columns, float[] rows) {
        int width = columns.length;
        int first = 0;
        for (; first + 4 <= width; first += 4) {
            float[] a = columns[first];
            float[] b = columns[first + 1];
            float[] c = columns[first + 2];
            float[] d = columns[first + 3];
            for (int row = 0, at = first; row < a.length; row++, at += width) {
                rows[at] = a[row];
                rows[at + 1] = b[row];
                rows[at + 2] = c[row];
                rows[at + 3] = d[row];
            }
        }
        for (; first < width; first++) {
            for (int row = 0; row < columns[first].length; row++) {
                rows[row * width + first] = columns[first][row];
            }
        }
    }

    private static Column columnOf(String name, Storage values, Origins origins) {
        return StructStorage.of(Map.of(name, values), values.size(), new BitSet(0)).rows( origins).column(name);
    }
}
