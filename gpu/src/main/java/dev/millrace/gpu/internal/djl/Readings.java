package dev.millrace.gpu.internal.djl;

import static java.util.Objects.requireNonNull;

import ai.djl.ndarray.NDArray;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Everything that a step wants to know from the device, fetched in one read when the first of it is asked for. */
public final class Readings {
    private final List<NDArray> measured = new ArrayList<>();
    private final List<NDArray> whole = new ArrayList<>();
    private int elements;
    private double @Nullable [] values;

    /** The array must have one element. */
    public DoubleSupplier scalar(NDArray scalar) {
        int index = elements++;
        whole.add(scalar);
        return () -> values()[measured.size() + index];
    }

    public DoubleSupplier norm(NDArray array) {
        int index = measured.size();
        measured.add(array);
        return () -> values()[index];
    }

    public Supplier<double[]> all(NDArray array) {
        int from = elements;
        int to = Math.toIntExact(from + array.size());
        elements = to;
        whole.add(array);
        return () -> Arrays.copyOfRange(values(), measured.size() + from, measured.size() + to);
    }

    private double[] values() {
        if (values == null) {
            values = Readback.doubles(Kernels.get().readings(measured, whole));
        }
        return requireNonNull(values);
    }
}
