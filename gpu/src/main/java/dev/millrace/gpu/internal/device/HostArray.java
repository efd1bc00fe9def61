package dev.millrace.gpu.internal.device;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import dev.millrace.gpu.internal.ElementTypes;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Consumer;

/** Numbers that are ready to write themselves into a tensor's memory. Their type is one that DJL can hold. */
public record HostArray(String name, ElementType element, Shape shape, Consumer<ByteBuffer> writer) {
    public HostArray {
        if (shape.size() * element.bytes() > Integer.MAX_VALUE) {
            throw new DataException(
                    "\"" + name + "\" has the shape " + shape + " and takes more than 2 GiB; use smaller batches");
        }
    }

    public static HostArray of(String name, Tensor tensor) {
        Tensor held = tensor.as(ElementTypes.held(tensor.element()));
        return new HostArray(name, held.element(), shapeOf(held.shape()), held::writeTo);
    }

    static Shape shapeOf(int[] dimensions) {
        long[] shape = new long[dimensions.length];
        for (int axis = 0; axis < shape.length; axis++) {
            shape[axis] = dimensions[axis];
        }
        return new Shape(shape);
    }

    int bytes() {
        return (int) shape.size() * element.bytes();
    }

    double[] toDoubles() {
        ByteBuffer buffer = ByteBuffer.allocate(bytes()).order(ByteOrder.nativeOrder());
        writer.accept(buffer);
        Tensor values = Tensor.read(buffer.clear(), element, (int) shape.size());
        return element == ElementType.INT64
                ? Arrays.stream(values.toLongArray()).asDoubleStream().toArray()
                : values.toDoubleArray();
    }

    NDArray allocate(NDManager manager) {
        return manager.create(shape, ElementTypes.dataType(element));
    }
}
