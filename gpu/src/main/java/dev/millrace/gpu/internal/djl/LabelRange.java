package dev.millrace.gpu.internal.djl;

import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.loss.AbstractCompositeLoss;
import ai.djl.training.loss.IndexLoss;
import ai.djl.training.loss.Loss;
import ai.djl.training.loss.SigmoidBinaryCrossEntropyLoss;
import ai.djl.training.loss.SoftmaxCrossEntropyLoss;
import ai.djl.util.Pair;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The labels that one of DJL's losses can take in an array: from 0 to {@code highest}. With another, the sigmoid loss learns nonsense,
 * and on a GPU the softmax loss makes every later call fail, so they are looked for on the host.
 */
public record LabelRange(String array, long highest, boolean whole) {
    static final Field SPARSE = Reflect.field(SoftmaxCrossEntropyLoss.class, "sparseLabel");
    static final Field CLASS_AXIS = Reflect.field(SoftmaxCrossEntropyLoss.class, "classAxis");
    private static final Field FROM_SIGMOID = Reflect.field(SigmoidBinaryCrossEntropyLoss.class, "fromSigmoid");
    private static final Field INDEXED = Reflect.field(IndexLoss.class, "loss");
    private static final Method INDEXED_LABELS = Reflect.method(IndexLoss.class, "getLabels", NDList.class);
    private static final Method INDEXED_PREDICTIONS = Reflect.method(IndexLoss.class, "getPredictions", NDList.class);
    private static final Method COMPONENT_INPUTS =
            Reflect.method(AbstractCompositeLoss.class, "inputForComponent", int.class, NDList.class, NDList.class);

    /** Returns nothing for a loss of the user's own, subclasses included, which may well take other labels. */
    public static List<LabelRange> of(Loss loss, NDList labels, NDList predictions) {
        if (loss.getClass().getPackage() != Loss.class.getPackage() || labels.isEmpty()) {
            return List.of();
        }
        if (loss instanceof IndexLoss) {
            return of(Reflect.value(INDEXED, loss), (NDList) Reflect.call(INDEXED_LABELS, loss, labels), (NDList)
                    Reflect.call(INDEXED_PREDICTIONS, loss, predictions));
        }
        if (loss instanceof AbstractCompositeLoss composite) {
            return IntStream.range(0, composite.getComponents().size())
                    .boxed()
                    .flatMap(i -> {
                        var inputs = (Pair<?, ?>) Reflect.call(COMPONENT_INPUTS, loss, i, labels, predictions);
                        return of(
                                composite.getComponents().get(i), (NDList) inputs.getKey(), (NDList) inputs.getValue())
                                .stream();
                    })
                    .toList();
        }
        String array = labels.head().getName();
        if (array != null && loss instanceof SoftmaxCrossEntropyLoss && Reflect.<Boolean>value(SPARSE, loss)) {
            Shape scores = predictions.head().getShape();
            int axis = Math.floorMod(Reflect.<Integer>value(CLASS_AXIS, loss), scores.dimension());
            return List.of(new LabelRange(array, scores.get(axis) - 1, true));
        }
        return array != null && loss instanceof SigmoidBinaryCrossEntropyLoss
                ? List.of(new LabelRange(array, 1, false))
                : List.of();
    }

    /** Whether the loss is DJL's for two classes. */
    public static boolean isOfTwoClasses(Loss loss, NDList labels, NDList predictions) {
        return loss.getClass() == SigmoidBinaryCrossEntropyLoss.class
                || (loss.getClass() == SoftmaxCrossEntropyLoss.class
                        && of(loss, labels, predictions).stream().anyMatch(range -> range.highest == 1));
    }

    public static boolean takesProbabilities(Loss loss) {
        return loss instanceof SigmoidBinaryCrossEntropyLoss && Reflect.<Boolean>value(FROM_SIGMOID, loss);
    }

    public boolean contains(double label) {
        return label >= 0 && label <= highest && (!whole || label == Math.rint(label));
    }

    @Override
    public String toString() {
        return (whole ? "a class" : "a number") + " from 0 to " + highest;
    }
}
