package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Category;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.ColumnType.MultiHot;
import dev.millrace.rows.ColumnType.Timestamp;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.rows.internal.storage.Timestamps;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes Java values into dense storage, exactly or not at all. */
public final class DenseValues {
    private DenseValues() {}

    public static DenseStorage build(ColumnType type, @Nullable Object[] values) {
        if (values.length == 1
                && values[0] instanceof Tensor tensor
                && tensor.type().equals(type)) {
            return new DenseStorage(type, 1, tensor, new BitSet(0));
        }
        DenseStorage vector = DenseStorage.allocate(type, values.length);
        vector.missing.or(ColumnBuilder.missing(values));
        ElementType element = vector.layout.element();
        int[] shape = vector.layout.dimensions();
        ColumnBuilder.forEachPresent(values, (value, row) -> {
            if (type instanceof Dense) {
                write(value, element, shape, 0, vector.array(), row * vector.width);
            } else if (type instanceof Timestamp timestamp) {
                ((long[]) vector.array())[row] = Timestamps.count(timestamp, value);
            } else if (type instanceof Category category) {
                ((int[]) vector.array())[row] = Categories.codeOf(category.vocabulary(), value);
            } else if (type instanceof MultiHot multiHot) {
                List<?> members = ColumnBuilder.itemsOf(value);
                if (members == null) {
                    throw BadValue.notA("a set or list", value);
                }
                for (Object member : members) {
                    ((byte[]) vector.array())[row * vector.width + Categories.codeOf(multiHot.vocabulary(), member)] =
                            1;
                }
            }
        });
        return vector;
    }

    /** Copies a vector into one of the same shape. */
    public static DenseStorage convert(DenseStorage source, Dense type) {
        DenseStorage vector = DenseStorage.allocate(type, source.size());
        vector.missing.or(source.missing);
        ElementType from = source.layout.element();
        int width = source.width;
        for (int row = source.missing.nextClearBit(0); row < source.size(); row = source.missing.nextClearBit(row)) {
            int next = source.missing.nextSetBit(row);
            try {
                for (int end = next < 0 ? source.size() : next; row < end; row++) {
                    Elements.copy(
                            from, source.array(), row * width, type.element(), vector.array(), row * width, width);
                }
            } catch (BadValue e) {
                throw e.atRow(row);
            }
        }
        return vector;
    }

    /** Puts a value into the missing rows of a vector that nobody else has yet. */
    public static DenseStorage filled(DenseStorage vector, Number fill) {
        vector.missing.stream().forEach(row -> {
            for (int i = 0; i < vector.width; i++) {
                Elements.set(vector.layout.element(), vector.array(), row * vector.width + i, fill);
            }
        });
        vector.missing.clear();
        return vector;
    }

    /** Returns an array-like, or rectangular nested lists, as a tensor of this element type. */
    static Tensor tensorOf(Object value, ElementType element) {
        Tensor tensor = arrayLike(value, element);
        if (tensor != null) {
            return tensor.as(element);
        }
        int[] shape = shapeOf(value);
        Object array = Elements.allocate(element, Elements.count(shape));
        write(value, element, shape, 0, array, 0);
        return Tensor.wrap(element, shape, array);
    }

    /** Returns the element type at the bottom of a column of arrays or lists, or null if that holds no numbers. */
    public static @Nullable ElementType elementOf(ColumnType type) {
        if (type instanceof ColumnType.ListOf list) {
            // Lists that have all been empty show no type, and whole numbers are what is usually padded.
            return list.item().equals(ColumnType.NULL)
                    ? ElementType.INT64
                    : list.item() instanceof Category ? ElementType.INT32 : elementOf(list.item());
        }
        if (type instanceof ColumnType.Ragged ragged) {
            return ragged.element();
        }
        return type instanceof Dense dense ? dense.element() : null;
    }

    /** Returns the shape that the first item at each level suggests. */
    public static int[] shapeOf(@Nullable Object value) {
        List<Integer> shape = new ArrayList<>();
        for (List<?> items = ColumnBuilder.itemsOf(value); items != null; items = ColumnBuilder.itemsOf(value)) {
            if (shape.size() == Limits.MAX_DEPTH) {
                throw Limits.tooDeep();
            }
            shape.add(items.size());
            value = items.isEmpty() ? null : items.get(0);
        }
        Tensor tensor = value == null || value instanceof Number ? null : Tensors.from(value);
        if (tensor != null) {
            Arrays.stream(tensor.shape()).forEach(shape::add);
        }
        return shape.stream().mapToInt(Integer::intValue).toArray();
    }

    /** Writes the part of a row from {@code axis} down, and returns the index after it. */
    private static int write(@Nullable Object value, ElementType element, int[] shape, int axis, Object array, int at) {
        int axes = shape.length - axis;
        if (value == null || value instanceof Number || value instanceof Boolean) {
            if (axes > 0 && value != null) {
                throw wrongShape(shape, axis, "one number");
            }
            Elements.set(element, array, at, value);
            return at + 1;
        }
        if (axes == 1 && value.getClass() == array.getClass() && Array.getLength(value) == shape[axis]) {
            System.arraycopy(value, 0, array, at, shape[axis]);
            return at + shape[axis];
        }
        if (value instanceof SparseVector sparse && axes == 1 && sparse.width() == shape[axis]) {
            for (int i = 0; i < sparse.values().size(); i++) {
                Elements.copy(
                        sparse.values().element(),
                        sparse.values().array(),
                        i,
                        element,
                        array,
                        at + sparse.indices()[i],
                        1);
            }
            return at + shape[axis];
        }
        Tensor tensor = arrayLike(value, element);
        if (tensor != null) {
            if (!Arrays.equals(tensor.shape(), 0, tensor.rank(), shape, axis, shape.length)) {
                throw wrongShape(shape, axis, Arrays.toString(tensor.shape()));
            }
            Elements.copy(tensor.element(), tensor.array(), 0, element, array, at, tensor.size());
            return at + tensor.size();
        }
        List<?> items = ColumnBuilder.itemsOf(value);
        if (items == null) {
            throw BadValue.notA(axes == 0 ? element : "an array of " + element, value);
        }
        if (axes == 0 || items.size() != shape[axis]) {
            throw wrongShape(shape, axis, "a list of " + items.size());
        }
        for (Object item : items) {
            at = write(item, element, shape, axis + 1, array, at);
        }
        return at;
    }

    /** Java has no unsigned byte, so a byte array that is declared uint8 is taken bit for bit. */
    private static @Nullable Tensor arrayLike(Object value, ElementType element) {
        Tensor tensor = value instanceof Collection ? null : Tensors.from(value);
        boolean unsigned = element == ElementType.UINT8 && !(value instanceof Tensor);
        return tensor != null && unsigned && tensor.element() == ElementType.INT8
                ? Tensor.wrap(element, tensor.shape(), tensor.array())
                : tensor;
    }

    private static BadValue wrongShape(int[] shape, int axis, String got) {
        return new BadValue(
                "expected shape " + Arrays.toString(Arrays.copyOfRange(shape, axis, shape.length)) + ", got " + got
                        + "; to make one tensor, rows of different lengths need padding, and images a crop or one size");
    }
}
