package dev.millrace.gpu.internal;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.TensorAdapter;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Lets rows and batch maps hold NDArrays. Their values are copied, and the arrays remain the user's to close. */
public final class NDArrayAdapter implements TensorAdapter {
    @Override
    public Class<?> type() {
        return NDArray.class;
    }

    @Override
    public Tensor toTensor(Object value) {
        NDArray array = (NDArray) value;

        ElementType element = ElementTypes.of(array.getDataType());
        // Conversions and copies from a GPU leave arrays behind in the manager of a long-lived tensor.
        try (NDScope temporaries = new NDScope()) {
            NDArray dense = array.isSparse() ? array.toDense() : array;
            ByteBuffer bytes = array.size() == 0
                    ? ByteBuffer.allocate(0)
                    : dense.toType(ElementTypes.dataType(element), false).toByteBuffer();
            return Tensor.read(bytes, element, shapeOf(array));
        }
    }

    @Override
    public int[] shapeOf(Object value) {
        return Arrays.stream(((NDArray) value).getShape().getShape())
                .mapToInt(Math::toIntExact)
                .toArray();
    }
}
