package dev.millrace.gpu.internal.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.internal.NDArrayEx;
import ai.djl.ndarray.types.DataType;
import ai.djl.training.optimizer.Adam;
import ai.djl.training.optimizer.AdamW;
import ai.djl.training.optimizer.Optimizer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Takes the steps of Adam or AdamW for many parameters in one operation, where DJL takes eleven for each. DJL's own class still follows
 * the learning rate and keeps the state.
 */
final class FusedAdam {
    private final Optimizer optimizer;
    private final Map<Settings, List<NDList>> noted = new LinkedHashMap<>();

    private record Settings(
            float rate,
            float corrected,
            float decay,
            float scale,
            float beta1,
            float beta2,
            float epsilon,
            boolean decoupled) {
        /** DJL decays by the rate before its correction. */
        double[] toArray() {
            return new double[] {
                corrected,
                decoupled && corrected != 0 ? (double) decay * rate / corrected : decay,
                scale,
                beta1,
                beta2,
                epsilon
            };
        }
    }

    FusedAdam(Optimizer optimizer) {
        this.optimizer = optimizer;
    }

    /** A subclass may look at the weight after its step. */
    boolean takes(NDArray weight, NDArray gradient) {
        return (optimizer.getClass() == Adam.class || optimizer.getClass() == AdamW.class)
                && weight.getDataType() == DataType.FLOAT32
                && !gradient.isSparse()
                && TensorMemory.isContiguous(weight);
    }

    void note(String id, NDArray weight, NDArray gradient) {
        NDArrayEx noting =
                Reflect.replacing(NDArrayEx.class, weight.getNDArrayInternal(), Map.of("adamUpdate", given -> {
                    NDList state = (NDList) given[0];
                    Settings settings = new Settings(
                            (Float) given[2],
                            (Float) given[3],
                            (Float) given[4],
                            (Float) given[5],
                            (Float) given[7],
                            (Float) given[8],
                            (Float) given[9],
                            (Boolean) given[11]);
                    return noted.computeIfAbsent(settings, unused -> new ArrayList<>())
                            .add(new NDList(weight, gradient, state.get(2), state.get(3)));
                }));
        optimizer.update(
                id, Reflect.replacing(NDArray.class, weight, Map.of("getNDArrayInternal", none -> noting)), gradient);
    }

    void step() {
        noted.forEach((settings, all) -> Kernels.get()
                .adam(each(all, 0), each(all, 1), each(all, 2), each(all, 3), settings.toArray(), settings.decoupled));
    }

    private static List<NDArray> each(List<NDList> parameters, int place) {
        List<NDArray> arrays = new ArrayList<>(parameters.size());
        parameters.forEach(parameter -> arrays.add(parameter.get(place)));
        return arrays;
    }
}
