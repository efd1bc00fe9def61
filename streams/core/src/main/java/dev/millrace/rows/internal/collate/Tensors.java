package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.TensorAdapter;
import dev.millrace.rows.internal.storage.Elements;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/** Turns array-likes into tensors. */
public final class Tensors {
    private static final List<TensorAdapter> ADAPTERS =
            ServiceLoader.load(TensorAdapter.class, TensorAdapter.class.getClassLoader()).stream()
                    .map(ServiceLoader.Provider::get)
                    .toList();

    private static final Map<Class<?>, ElementType> BUFFERS = Map.of(
            ByteBuffer.class, ElementType.INT8,
            ShortBuffer.class, ElementType.INT16,
            IntBuffer.class, ElementType.INT32,
            LongBuffer.class, ElementType.INT64,
            FloatBuffer.class, ElementType.FLOAT32,
            DoubleBuffer.class, ElementType.FLOAT64);

    private Tensors() {}

    static @Nullable TensorAdapter adapterFor(Class<?> type) {
        return ADAPTERS.stream()
                .filter(adapter -> adapter.type().isAssignableFrom(type))
                .findFirst()
                .orElse(null);
    }

    /** Returns the element type of a primitive array of any rank or of a buffer, and null for other classes. */
    public static @Nullable ElementType elementOf(Class<?> type) {
        if (type.isArray()) {
            Class<?> component = type.getComponentType();
            return component.isArray() ? elementOf(component) : Elements.typeOf(component);
        }
        return BUFFERS.entrySet().stream()
                .filter(buffer -> buffer.getKey().isAssignableFrom(type))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(null);
    }

    static int rankOf(Class<?> arrayType) {
        return arrayType.isArray() ? 1 + rankOf(arrayType.getComponentType()) : 0;
    }

    /** Returns null for a value that is no array-like, and for a nested array that is not rectangular. */
    public static @Nullable Tensor from(Object value) {
        if (value instanceof Tensor tensor) {
            return tensor;
        }
        ElementType element = elementOf(value.getClass());
        if (element == null) {
            TensorAdapter adapter = adapterFor(value.getClass());
            return adapter == null ? null : adapter.toTensor(value);
        }
        if (value instanceof Object[] nested) {
            return fromNested(element, nested);
        }
        Object array = value instanceof Buffer buffer ? remaining(element, buffer) : value;
        return Tensor.wrap(element, new int[] {Array.getLength(array)}, array);
    }

    /** Returns null where {@link #from} does. */
    public static int @Nullable [] shapeOf(Object value) {
        TensorAdapter adapter =
                value instanceof Tensor || value.getClass().isArray() ? null : adapterFor(value.getClass());
        if (adapter != null) {
            return adapter.shapeOf(value);
        }
        Tensor tensor = from(value);
        return tensor == null ? null : tensor.shape();
    }

    private static Object remaining(ElementType element, Buffer buffer) {
        Object array = Elements.allocate(element, buffer.remaining());
        int at = buffer.position();
        switch (element) {
            case INT16 -> ((ShortBuffer) buffer).get(at, (short[]) array);
            case INT32 -> ((IntBuffer) buffer).get(at, (int[]) array);
            case INT64 -> ((LongBuffer) buffer).get(at, (long[]) array);
            case FLOAT32 -> ((FloatBuffer) buffer).get(at, (float[]) array);
            case FLOAT64 -> ((DoubleBuffer) buffer).get(at, (double[]) array);
            default -> ((ByteBuffer) buffer).get(at, (byte[]) array);
        }
        return array;
    }

    private static @Nullable Tensor fromNested(ElementType element, Object[] nested) {
        int[] shape = new int[rankOf(nested.getClass())];
        Object first = nested;
        for (int axis = 0; first != null && axis < shape.length; axis++) {
            shape[axis] = Array.getLength(first);
            first = first instanceof Object[] rows && rows.length > 0 ? rows[0] : null;
        }
        if (!hasShape(nested, shape, 0)) {
            return null;
        }
        Object flat = Elements.allocate(element, Elements.count(shape));
        flatten(nested, flat, 0);
        return Tensor.wrap(element, shape, flat);
    }

    private static boolean hasShape(@Nullable Object array, int[] shape, int axis) {
        return array != null
                && Array.getLength(array) == shape[axis]
                && (!(array instanceof Object[] rows)
                        || Arrays.stream(rows).allMatch(row -> hasShape(row, shape, axis + 1)));
    }

    private static int flatten(Object array, Object flat, int at) {
        if (array instanceof Object[] rows) {
            for (Object row : rows) {
                at = flatten(row, flat, at);
            }
            return at;
        }
        System.arraycopy(array, 0, flat, at, Array.getLength(array));
        return at + Array.getLength(array);
    }
}
