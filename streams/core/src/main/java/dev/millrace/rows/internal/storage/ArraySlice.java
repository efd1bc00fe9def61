package dev.millrace.rows.internal.storage;

import dev.millrace.rows.Tensor;

/** The numbers of one row, where they lie in a larger array. */
public record ArraySlice(Object array, int start, int[] shape) {
    public static ArraySlice of(Tensor tensor) {
        return new ArraySlice(tensor.array(), 0, tensor.shape());
    }

    public int size() {
        return Elements.count(shape);
    }

    public int rank() {
        return shape.length;
    }

    public int dimension(int axis) {
        return shape[axis];
    }
}
