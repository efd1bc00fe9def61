package dev.millrace.gpu;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.millrace.gpu.internal.ElementTypes;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ColumnType.Dense;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Copies columns into memory that the engine owns. Wrapping a buffer instead would leave views pointing at freed memory. */
final class Uploads {
    private Uploads() {}

    static NDArray upload(NDManager manager, String name, Column column, @Nullable ElementType asked) {
        Dense own = column.type().layout();
        if (own == null) {
            Tensor stacked = column.toTensor();
            int[] shape = stacked.shape();
            own = ColumnType.dense(stacked.element(), Arrays.copyOfRange(shape, 1, shape.length));
        }
        Dense layout =
                new Dense(asked != null ? asked : ElementTypes.of(ElementTypes.dataType(own.element())), own.shape());
        Column values = layout.equals(column.type().layout()) ? column : column.as(layout);
        if (layout.element() == ElementType.FLOAT32 && own.element() == ElementType.FLOAT64) {
            throw new DataException("Column \"%s\" was float32 and has widened to float64 at %s; declare its type"
                    .formatted(name, column));
        }
        Shape shape = new Shape(
                Arrays.stream(layout.stacked(column.size())).asLongStream().toArray());
        NDArray array = fill(manager, shape, ElementTypes.dataType(layout.element()), values::writeTo);
        array.setName(name);
        return array;
    }

    private static NDArray fill(NDManager manager, Shape shape, DataType type, Consumer<ByteBuffer> writer) {
        if (shape.size() * type.getNumOfBytes() > Integer.MAX_VALUE) {
            throw new DataException("A column of shape " + shape + " takes more than 2 GiB; use smaller batches");
        }
        if (manager.getDevice().equals(Device.cpu())) {
            NDArray array = manager.create(shape, type);
            writer.accept(shape.size() == 0 ? ByteBuffer.allocate(0) : array.toByteBuffer(true));
            return array;
        }
        try (NDManager host = manager.newSubManager(Device.cpu())) {
            NDArray array = fill(host, shape, type, writer).toDevice(manager.getDevice(), true);
            array.attach(manager);
            return array;
        }
    }
}
