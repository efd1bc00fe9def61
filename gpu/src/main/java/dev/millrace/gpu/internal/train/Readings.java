package dev.millrace.gpu.internal.train;

import static java.util.Objects.requireNonNull;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDArrays;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import dev.millrace.gpu.internal.djl.Readback;
import java.util.Arrays;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Everything that a step wants to know from the device, fetched in one read when the first of it is asked for. */
public final class Readings {
    private final NDList scalars = new NDList();
    private final NDList arrays = new NDList();
    private int elements;
    private double @Nullable [] values;

    /** The array must have no dimensions. */
    public DoubleSupplier scalar(NDArray scalar) {
        int index = scalars.size();
        scalars.add(scalar);
        return () -> values()[index];
    }

    public Supplier<double[]> all(NDArray array) {
        int from = elements;
        int to = Math.toIntExact(from + array.size());
        elements = to;
        arrays.add(array.toType(DataType.FLOAT64, false).reshape(array.size()));
        return () -> Arrays.copyOfRange(values(), scalars.size() + from, scalars.size() + to);
    }

    private double[] values() {
        if (values == null) {
            NDArray stacked = NDArrays.stack(scalars);
            values = Readback.doubles(
                    arrays.isEmpty()
                            ? stacked
                            : NDArrays.concat(new NDList(stacked.toType(DataType.FLOAT64, false)).addAll(arrays)));
        }
        return requireNonNull(values);
    }
}
