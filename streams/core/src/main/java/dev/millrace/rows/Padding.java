package dev.millrace.rows;

import dev.millrace.rows.internal.collate.ArrayRows;
import dev.millrace.rows.internal.collate.ColumnBuilder;
import dev.millrace.rows.internal.storage.ArraySlice;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Elements;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** How rows of different lengths become one tensor. Immutable. The first dimension of a row is its length. */
public final class Padding {
    /** Where the filler goes along a row's length. */
    public enum Side {
        LEFT,
        RIGHT
    }

    /**
     * A padded column.
     *
     * @param values of shape [rows, length, ...]
     * @param lengths int64, each row's length without filler
     * @param mask bool, true where {@code values} is a row's own. Its shape is [rows, length] if rows have one
     *     dimension, and that of {@code values} otherwise.
     */
    public record Padded(Tensor values, Tensor lengths, Tensor mask) {}

    private final Number value;
    private final Side side;
    private final int maxLength;
    private final boolean truncate;

    private Padding(Number value, Side side, int maxLength, boolean truncate) {
        this.value = value;
        this.side = side;
        this.maxLength = maxLength;
        this.truncate = truncate;
    }

    /** Pads on the right with this value, to the longest row of each batch. */
    public static Padding with(Number value) {
        return new Padding(value, Side.RIGHT, Integer.MAX_VALUE, false);
    }

    /** Pads on this side. */
    public Padding side(Side side) {
        return new Padding(value, side, maxLength, truncate);
    }

    /** Makes a longer row an error. */
    public Padding maxLength(int length) {
        return new Padding(value, side, checkLength("maxLength", length), false);
    }

    /** Cuts the end off a longer row. */
    public Padding truncateTo(int length) {
        return new Padding(value, side, checkLength("truncateTo", length), true);
    }

    private static int checkLength(String setting, int length) {
        if (length < 1) {
            throw new IllegalArgumentException(setting + " must be at least 1, got " + length);
        }
        return length;
    }

    Padded apply(ArrayRows arrays) {
        ElementType element = arrays.element();
        @Nullable ArraySlice[] rows = arrays.rows();
        int[] shape = paddedShape(rows, arrays.rank());
        int size = Elements.count(shape);
        Object padded = Elements.allocate(element, size);
        if (size > 0 && !value.equals(0)) {
            Elements.set(element, padded, 0, value);
            for (int filled = 1; filled < size; filled += Math.min(filled, size - filled)) {
                System.arraycopy(padded, 0, padded, filled, Math.min(filled, size - filled));
            }
        }
        boolean[] mask = new boolean[size];
        long[] lengths = new long[rows.length];
        for (int i = 0; i < rows.length; i++) {
            ArraySlice row = rows[i];
            if (row != null && row.size() > 0) {
                int length = Math.min(row.dimension(0), maxLength);
                lengths[i] = length;
                int start = i * shape[1] + (side == Side.LEFT ? shape[1] - length : 0);
                new Placement(row, shape, padded, mask).place(0, 0, start, length);
            }
        }
        return new Padded(Tensor.wrap(element, shape, padded), Tensor.of(lengths), Tensor.of(mask, shape));
    }

    private int[] paddedShape(@Nullable ArraySlice[] rows, int leastRank) {
        int rank = Arrays.stream(rows)
                .mapToInt(row -> row == null ? 1 : row.rank())
                .reduce(leastRank, Math::max);
        int[] shape = new int[rank + 1];
        shape[0] = rows.length;
        ColumnBuilder.forEachPresent(rows, (value, i) -> {
            ArraySlice row = (ArraySlice) value;
            if (row.size() > 0 && row.rank() != rank) {
                throw new BadValue("rows of rank " + row.rank() + " and " + rank + " cannot be padded together");
            }
            if (row.dimension(0) > maxLength && !truncate) {
                throw new BadValue("the length " + row.dimension(0) + " is over the maximum of " + maxLength
                        + "; raise maxLength, or use truncateTo to cut such rows");
            }
            for (int axis = 0; axis < row.rank(); axis++) {
                shape[axis + 1] = Math.max(shape[axis + 1], row.dimension(axis));
            }
        });
        shape[1] = Math.min(shape[1], maxLength);
        return shape;
    }

    /** Copies one row into the corner of its padded block. */
    private record Placement(ArraySlice row, int[] shape, Object padded, boolean[] mask) {
        /** The indices count items of {@code axis}, in the row and in the padded tensor. */
        void place(int axis, int from, int to, int count) {
            if (axis == row.rank() - 1) {
                System.arraycopy(row.array(), row.start() + from, padded, to, count);
                Arrays.fill(mask, to, to + count, true);
                return;
            }
            int inner = row.dimension(axis + 1);
            for (int i = 0; i < count; i++) {
                place(axis + 1, (from + i) * inner, (to + i) * shape[axis + 2], inner);
            }
        }
    }
}
