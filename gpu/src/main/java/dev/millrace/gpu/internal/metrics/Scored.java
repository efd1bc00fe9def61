package dev.millrace.gpu.internal.metrics;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.evaluator.Evaluator;
import dev.millrace.gpu.internal.djl.TensorMemory;
import java.nio.DoubleBuffer;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What scoring one batch showed.
 *
 * @param labels on the host, like the predictions, if an evaluator needs them there
 */
public record Scored(Sums sums, Tally tally, List<Values> labels, List<Values> predictions) {
    /** For a batch with no row to score. */
    public static final Scored NONE = new Scored(Sums.NONE, Tally.NONE, List.of(), List.of());

    /** One array's values. */
    record Values(String name, DataType type, Shape shape, double[] elements) {
        /** Returns what must be the same in arrays that are joined. */
        Object form() {
            return shape.isScalar() ? new Object() : List.of(type, shape.slice(1));
        }
    }

    /** Returns NaN if no row was scored. */
    public double loss() {
        return sums.metrics().getOrDefault("loss", Double.NaN) / sums.rows();
    }

    long bytes() {
        return arrays().mapToLong(array -> (long) array.elements.length * Double.BYTES)
                .sum();
    }

    /** Gives an evaluator's accumulator the rows of these batches, joining those that can be. */
    static void feed(List<Scored> batches, Evaluator evaluator, String accumulator) {
        try (NDManager host = NDManager.newBaseManager(Device.cpu(), "PyTorch")) {
            for (int from = 0, to = 1; from < batches.size(); to++) {
                if (to == batches.size()
                        || !batches.get(to).forms().equals(batches.get(from).forms())) {
                    List<Scored> alike = batches.subList(from, to);
                    evaluator.updateAccumulator(
                            accumulator, join(alike, Scored::labels, host), join(alike, Scored::predictions, host));
                    from = to;
                }
            }
        }
    }

    private Stream<Values> arrays() {
        return Stream.concat(labels.stream(), predictions.stream());
    }

    private List<Object> forms() {
        return arrays().map(Values::form).toList();
    }

    private static NDList join(List<Scored> batches, Function<Scored, List<Values>> side, NDManager host) {
        return new NDList(IntStream.range(0, side.apply(batches.get(0)).size())
                .mapToObj(index -> join(
                        batches.stream()
                                .map(batch -> side.apply(batch).get(index))
                                .toList(),
                        host))
                .toList());
    }

    private static NDArray join(List<Values> pieces, NDManager host) {
        Values first = pieces.get(0);
        Shape shape = pieces.size() == 1
                ? first.shape
                : new Shape(pieces.stream()
                                .mapToLong(piece -> piece.shape.head())
                                .sum())
                        .addAll(first.shape.slice(1));
        NDArray doubles = host.create(shape, DataType.FLOAT64);
        if (shape.size() > 0) {
            DoubleBuffer elements = TensorMemory.of(doubles).asDoubleBuffer();
            pieces.forEach(piece -> elements.put(piece.elements));
        }
        NDArray array = doubles.toType(first.type, false);
        array.setName(first.name);
        return array;
    }
}
