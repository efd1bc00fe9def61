package dev.millrace.gpu.internal;

import ai.djl.ndarray.NDArray;
import dev.millrace.gpu.internal.djl.Readback;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.TensorAdapter;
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
        return Readback.read(
                array, ElementTypes.dataType(element), bytes -> Tensor.read(bytes, element, shapeOf(array)));
    }

    @Override
    public int[] shapeOf(Object value) {
        return Arrays.stream(((NDArray) value).getShape().getShape())
                .mapToInt(Math::toIntExact)
                .toArray();
    }
}
