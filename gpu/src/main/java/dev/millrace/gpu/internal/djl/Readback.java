package dev.millrace.gpu.internal.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.pytorch.engine.PtNDArray;
import java.nio.ByteBuffer;

/**
 * The one place that reads from a device. DJL's own ways there leave a copy on the host and a manager behind, for as long as the
 * array's manager lives, and most also copy the whole array onto the heap.
 */
public final class Readback {
    private static final ThreadLocal<long[]> READS = ThreadLocal.withInitial(() -> new long[1]);

    private Readback() {}

    /** Takes an array's elements, which are freed when it returns. */
    public interface Reader<T, E extends Exception> {
        T read(ByteBuffer elements) throws E;
    }

    /** Gives the reader the elements as this type, dense and in the host's byte order. It waits for the device. */
    public static <T, E extends Exception> T read(NDArray array, DataType type, Reader<T, E> reader) throws E {
        if (array.size() == 0) {
            return reader.read(ByteBuffer.allocate(0));
        }
        READS.get()[0]++;
        try (NDManager scratch = Managers.unlisted(array.getManager().getEngine(), array.getDevice())) {
            NDArray source = array instanceof PtNDArray tensor ? new Alias(tensor, scratch) : array;
            return reader.read((source.isSparse() ? source.toDense() : source)
                    .toType(type, false)
                    .toByteBuffer(true));
        }
    }

    public static double[] doubles(NDArray array) {
        return read(array, DataType.FLOAT64, elements -> {
            double[] values = new double[elements.remaining() / Double.BYTES];
            elements.asDoubleBuffer().get(values);
            return values;
        });
    }

    /** Returns how often this thread has waited for a device. */
    public static long count() {
        return READS.get()[0];
    }
}
