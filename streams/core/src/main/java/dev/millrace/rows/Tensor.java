package dev.millrace.rows;

import static java.util.Objects.requireNonNull;

import dev.millrace.Internal;
import dev.millrace.rows.internal.collate.Tensors;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Buffers;
import dev.millrace.rows.internal.storage.Elements;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** An immutable block of numbers with a shape, in row-major order on the host. */
public final class Tensor {
    private static final int SHOWN_ELEMENTS = 8;

    private final ElementType element;
    private final int[] shape;
    private volatile @Nullable Object array;
    private final @Nullable Consumer<FloatBuffer> writer;

    private Tensor(ElementType element, int[] shape, Object array) {
        if (Elements.count(shape) != Array.getLength(array)) {
            throw new IllegalArgumentException("Shape %s needs %d elements, got %d"
                    .formatted(Arrays.toString(shape), Elements.count(shape), Array.getLength(array)));
        }
        this.element = element;
        this.shape = shape;
        this.array = array;
        writer = null;
    }

    private Tensor(Consumer<FloatBuffer> writer, int[] shape) {
        element = ElementType.FLOAT32;
        this.shape = shape;
        this.writer = writer;
    }

    /**
     * Makes a float32 tensor whose values are computed when they are needed: for a batch, straight into the device's memory.
     *
     * @param writer fills a buffer from index 0, with the same values whenever and on whichever thread it is called
     */
    public static Tensor computed(Consumer<FloatBuffer> writer, int... shape) {
        return new Tensor(writer, shape.clone());
    }

    /**
     * Returns the backing array, uncopied.
     *
     * @hidden
     */
    @Internal
    public Object array() {
        Object values = array;
        if (values == null) {
            float[] floats = new float[size()];
            requireNonNull(writer).accept(FloatBuffer.wrap(floats));
            values = floats;
            array = values;
        }
        return values;
    }

    /**
     * Makes a tensor of a primitive array, a rectangular nested array, a NIO buffer, or anything that a
     * {@link TensorAdapter} knows. A flat array is not copied, so it must not change afterwards.
     *
     * @param shape if given, replaces the array's own shape
     */
    public static Tensor of(Object arrayLike, int... shape) {
        Tensor tensor = Tensors.from(arrayLike);
        if (tensor == null) {
            throw new IllegalArgumentException(
                    "A tensor needs a rectangular array of numbers, got " + BadValue.describe(arrayLike));
        }
        return shape.length == 0 ? tensor : new Tensor(tensor.element, shape.clone(), tensor.array());
    }

    /** Makes a tensor of unsigned bytes, such as pixels. The array is not copied. */
    public static Tensor uint8(byte[] values, int... shape) {
        return new Tensor(ElementType.UINT8, shape.length == 0 ? new int[] {values.length} : shape.clone(), values);
    }

    /** Copies a tensor from the buffer's position, in its byte order. An empty shape gives a scalar. */
    public static Tensor read(ByteBuffer buffer, ElementType element, int... shape) {
        int count = Elements.count(shape);
        int end = Buffers.endOf(buffer, element, count);
        Tensor tensor = new Tensor(element, shape.clone(), Elements.allocate(element, count));
        Buffers.read(element, buffer, tensor.array(), 0, count);
        buffer.position(end);
        return tensor;
    }

    /** Wraps a flat array of the element's primitive type. Neither array is copied, so they must not change afterwards. */
    public static Tensor wrap(ElementType element, int[] shape, Object array) {
        if (array.getClass().getComponentType() != Elements.primitiveOf(element)) {
            throw new IllegalArgumentException("A tensor of " + element + " cannot wrap " + BadValue.describe(array));
        }
        return new Tensor(element, shape, array);
    }

    /** Returns the number of dimensions. */
    public int rank() {
        return shape.length;
    }

    public int dimension(int axis) {
        return shape[axis];
    }

    public ElementType element() {
        return element;
    }

    public int[] shape() {
        return shape.clone();
    }

    /** Returns the number of elements. */
    public int size() {
        return Elements.count(shape);
    }

    /**
     * Returns this tensor with another element type. Going from float64 to float32 takes the nearest value.
     *
     * @throws DataException if any other value would change
     */
    public Tensor as(ElementType type) {
        return type == element ? this : new Tensor(type, shape, copyAs(type));
    }

    /** Returns a flat copy, converted as by {@link #as}. */
    public float[] toFloatArray() {
        return (float[]) copyAs(ElementType.FLOAT32);
    }

    /** Returns a flat copy, converted as by {@link #as}. */
    public double[] toDoubleArray() {
        return (double[]) copyAs(ElementType.FLOAT64);
    }

    /** Returns a flat copy, converted as by {@link #as}. */
    public long[] toLongArray() {
        return (long[]) copyAs(ElementType.INT64);
    }

    /** Returns the values as nested lists of boxed numbers, or one number for a scalar. */
    public Object toNested() {
        return nested(0, 0);
    }

    /** Writes the elements at the buffer's position, in its byte order, and moves the position past them. */
    public void writeTo(ByteBuffer buffer) {
        int end = Buffers.endOf(buffer, element, size());
        if (writer != null && array == null) {
            writer.accept(buffer.asFloatBuffer());
        } else {
            Buffers.output(element, buffer).put(0, array(), 0, size());
        }
        buffer.position(end);
    }

    /** Returns the type of a column of such tensors. */
    public ColumnType.Dense type() {
        return ColumnType.dense(element, shape);
    }

    private Object copyAs(ElementType type) {
        Object copy = Elements.allocate(type, size());
        Elements.copy(element, array(), 0, type, copy, 0, size());
        return copy;
    }

    private Object nested(int axis, int index) {
        return axis == shape.length
                ? Elements.get(element, array(), index)
                : IntStream.range(0, shape[axis])
                        .mapToObj(i -> nested(axis + 1, index * shape[axis] + i))
                        .toList();
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Tensor tensor
                && element == tensor.element
                && Arrays.equals(shape, tensor.shape)
                && Objects.deepEquals(array(), tensor.array());
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(new Object[] {shape, array()});
    }

    @Override
    public String toString() {
        return IntStream.range(0, Math.min(size(), SHOWN_ELEMENTS))
                .mapToObj(i -> Elements.get(element, array(), i).toString())
                .collect(Collectors.joining(", ", type() + " {", size() > SHOWN_ELEMENTS ? ", ...}" : "}"));
    }
}
