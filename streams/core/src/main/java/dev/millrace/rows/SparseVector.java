package dev.millrace.rows;

import dev.millrace.rows.internal.storage.Elements;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An immutable row of numbers that stores only some of its positions. A stored zero stays stored. */
public final class SparseVector {
    private final int width;
    final int[] indices;
    private final Tensor values;

    private SparseVector(int width, int[] indices, Tensor values) {
        this.width = width;
        this.indices = indices;
        this.values = values;
    }

    /** Copies the entries, which may come in any order. */
    public static SparseVector of(int width, int[] indices, float[] values) {
        return sorted(width, indices, Tensor.of(values));
    }

    /** Copies the entries, which may come in any order. */
    public static SparseVector of(int width, int[] indices, double[] values) {
        return sorted(width, indices, Tensor.of(values));
    }

    private static SparseVector sorted(int width, int[] indices, Tensor values) {
        if (width < 0 || indices.length != values.size()) {
            throw new IllegalArgumentException(
                    "A sparse vector needs a width from 0 and a value for each index, got width %d, %d indices and %d values"
                            .formatted(width, indices.length, values.size()));
        }
        long[] order = new long[indices.length];
        Arrays.setAll(order, i -> (long) indices[i] << Integer.SIZE | i);
        Arrays.sort(order);
        int[] sorted = new int[order.length];
        Object array = Elements.allocate(values.element(), order.length);
        for (int i = 0; i < order.length; i++) {
            sorted[i] = indices[(int) order[i]];
            if (sorted[i] < 0 || sorted[i] >= width || (i > 0 && sorted[i] == sorted[i - 1])) {
                throw new IllegalArgumentException(
                        "Sparse indices must be distinct and from 0 to " + (width - 1) + ", got " + sorted[i]);
            }
            System.arraycopy(values.array(), (int) order[i], array, i, 1);
        }
        return new SparseVector(width, sorted, Tensor.of(array));
    }

    public int width() {
        return width;
    }

    /** Returns the stored positions in increasing order. */
    public int[] indices() {
        return indices.clone();
    }

    /** Returns the value at each of {@link #indices()}. */
    public Tensor values() {
        return values;
    }

    /** Returns the type of a column of such vectors. */
    public ColumnType.Sparse type() {
        return new ColumnType.Sparse(values.element(), width);
    }

    /** Returns this vector with its values converted, as {@link Tensor#as} does. */
    public SparseVector as(ElementType element) {
        return new SparseVector(width, indices, values.as(element));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SparseVector that
                && width == that.width
                && Arrays.equals(indices, that.indices)
                && values.equals(that.values);
    }

    @Override
    public int hashCode() {
        return Objects.hash(width, Arrays.hashCode(indices), values);
    }

    @Override
    public String toString() {
        return IntStream.range(0, indices.length)
                .mapToObj(i -> indices[i] + ": " + Elements.get(values.element(), values.array(), i))
                .collect(Collectors.joining(", ", "{", "}"));
    }
}
