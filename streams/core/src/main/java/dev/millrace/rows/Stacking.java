package dev.millrace.rows;

import dev.millrace.rows.ColumnType.Dense;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Joins numeric columns into one, side by side. */
final class Stacking {
    private Stacking() {}

    static Column stack(Rows rows, String name, ElementType element, List<String> columns) {
        List<Tensor> tensors = new ArrayList<>();
        int width = 0;
        for (String source : columns) {
            if (rows.column(source).type() instanceof ColumnType.Timestamp) {
                throw new DataException("Column \"" + source
                        + "\" holds times, whose unit can change between batches; turn it into a number in a map");
            }
            Tensor tensor = rows.column(source).toTensor();
            if (tensor.element() != element) {
                // Through float64, so that a whole number which was asked for as float32 takes the nearest value too.
                Dense layout = ColumnType.dense(element, Arrays.copyOfRange(tensor.shape, 1, tensor.shape.length));
                Column column = rows.column(source);
                tensor = (element == ElementType.FLOAT32
                                ? column.as(new Dense(ElementType.FLOAT64, layout.shape()))
                                : column)
                        .as(layout)
                        .toTensor();
            }
            tensors.add(tensor);
            width = Math.addExact(width, widthOf(tensor));
        }
        DenseVector stacked = DenseVector.allocate(ColumnType.dense(element, width), rows.size());
        int at = 0;
        for (Tensor tensor : tensors) {
            place(tensor, stacked, at);
            at += widthOf(tensor);
        }
        return Column.of(name, stacked, rows.origins());
    }

    private static int widthOf(Tensor tensor) {
        return Tensor.elements(Arrays.copyOfRange(tensor.shape, 1, tensor.shape.length));
    }

    private static void place(Tensor tensor, DenseVector stacked, int at) {
        int width = widthOf(tensor);
        if (width == 1 && tensor.array() instanceof float[] from && stacked.array() instanceof float[] to) {
            for (int row = 0; row < from.length; row++) {
                to[row * stacked.width + at] = from[row];
            }
            return;
        }
        for (int row = 0; row < stacked.size(); row++) {
            System.arraycopy(tensor.array(), row * width, stacked.array(), row * stacked.width + at, width);
        }
    }
}
