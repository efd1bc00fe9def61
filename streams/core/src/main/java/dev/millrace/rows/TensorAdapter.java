package dev.millrace.rows;

import java.util.ServiceLoader;

/**
 * Teaches collation another library's array type. Implementations are found by {@link ServiceLoader};
 * {@code millrace-gpu} has the one for DJL's {@code NDArray}.
 */
public interface TensorAdapter {
    /** Returns the class or interface whose instances this adapter converts. */
    Class<?> type();

    /** Returns the values of an instance of {@link #type()}, unchanged. */
    Tensor toTensor(Object value);

    /** Returns the shape of an instance. Override it if that can be done without a copy. */
    default int[] shapeOf(Object value) {
        return toTensor(value).shape();
    }
}
