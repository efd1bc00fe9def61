package dev.millrace.gpu.internal.models;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.evaluator.AbstractAccuracy;
import ai.djl.training.loss.Loss;
import ai.djl.util.Pair;
import dev.millrace.gpu.internal.djl.Kernels;
import dev.millrace.gpu.internal.metrics.Task;

/** The cross entropy of labels that features have encoded, from a score for each class or from the log odds of the second of two. */
public final class ClassLoss extends Loss {
    private final int classes;

    /** A DJL evaluator of the accuracy that takes both forms of scores. */
    public static final class Hits extends AbstractAccuracy {
        public Hits() {
            super("Accuracy");
        }

        @Override
        protected Pair<Long, NDArray> accuracyHelper(NDList labels, NDList predictions) {
            NDArray truth = labels.head();
            NDArray scores = predictions.head();
            NDArray guessed = scores.size() == truth.size()
                    ? scores.reshape(-1).gt(scores.getManager().zeros(new Shape()))
                    : scores.argMax(1);
            return new Pair<>(truth.size(), guessed.eq(truth));
        }
    }

    public ClassLoss(int classes) {
        super("CrossEntropy");
        this.classes = classes;
    }

    @Override
    public NDArray evaluate(NDList labels, NDList predictions) {
        NDArray truth = labels.singletonOrThrow();
        NDArray scores = predictions.head();
        // On a GPU, a class that has no score would make every later call fail.
        if (!new Task(classes, 1).fits(truth.size(), truth.size(), scores.size())) {
            throw new IllegalStateException("The model must give %d outputs for each row, got the shape %s"
                    .formatted(classes, scores.getShape()));
        }
        return Kernels.get().classLoss(scores, truth);
    }
}
