package dev.millrace.gpu.internal.device;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.internal.djl.HugePages;
import dev.millrace.gpu.internal.djl.TensorMemory;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Puts arrays on a manager's device. Several threads call it at once. */
public interface Copier extends AutoCloseable {
    /** Fills memory that the engine owns. Wrapping a buffer instead would leave views pointing at freed memory. */
    Copier BLOCKING = (manager, arrays) -> {
        List<NDArray> copies = new ArrayList<>(arrays.size());
        for (HostArray array : arrays) {
            copies.add(manager.getDevice().equals(Device.cpu()) ? fill(manager, array) : move(manager, array));
        }
        return copies;
    };

    /** Returns once the copies are complete. */
    List<NDArray> copy(NDManager manager, List<HostArray> arrays);

    @Override
    default void close() {}

    private static NDArray fill(NDManager manager, HostArray array) {
        NDArray tensor = array.allocate(manager);
        array.writer().accept(array.bytes() == 0 ? ByteBuffer.allocate(0) : HugePages.advise(TensorMemory.of(tensor)));
        return tensor;
    }

    private static NDArray move(NDManager manager, HostArray array) {
        try (NDManager host = manager.newSubManager(Device.cpu())) {
            NDArray tensor = fill(host, array).toDevice(manager.getDevice(), true);
            tensor.attach(manager);
            return tensor;
        }
    }
}
