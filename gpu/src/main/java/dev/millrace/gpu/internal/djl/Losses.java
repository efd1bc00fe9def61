package dev.millrace.gpu.internal.djl;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.loss.Loss;
import ai.djl.training.loss.SoftmaxCrossEntropyLoss;
import java.lang.reflect.Field;

/** Evaluates a loss. DJL's usual one for classes takes eight operations, where PyTorch has one. */
public final class Losses {
    private static final Field WEIGHT = Reflect.field(SoftmaxCrossEntropyLoss.class, "weight");
    private static final Field FROM_LOGITS = Reflect.field(SoftmaxCrossEntropyLoss.class, "fromLogit");

    private Losses() {}

    /** The labels must have been found in their {@link LabelRange}. */
    public static NDArray evaluate(Loss loss, NDList labels, NDList predictions) {
        return isPlainCrossEntropy(loss, labels, predictions)
                ? Kernels.get().classLoss(predictions.head(), labels.head())
                : loss.evaluate(labels, predictions);
    }

    private static boolean isPlainCrossEntropy(Loss loss, NDList labels, NDList predictions) {
        if (loss.getClass() != SoftmaxCrossEntropyLoss.class || labels.size() != 1 || predictions.size() != 1) {
            return false;
        }
        Shape scores = predictions.head().getShape();
        return scores.dimension() == 2
                && scores.get(1) > 1
                && labels.head().getShape().equals(scores.slice(0, 1))
                && labels.head().getDataType() == DataType.INT64
                && Reflect.<Float>value(WEIGHT, loss) == 1
                && Reflect.<Boolean>value(FROM_LOGITS, loss)
                && Reflect.<Boolean>value(LabelRange.SPARSE, loss)
                && Math.abs(Reflect.<Integer>value(LabelRange.CLASS_AXIS, loss)) == 1;
    }
}
