package dev.millrace.gpu.internal.metrics;

import ai.djl.ndarray.NDList;
import ai.djl.training.loss.L1Loss;
import ai.djl.training.loss.L2Loss;
import ai.djl.training.loss.Loss;
import dev.millrace.features.Features;
import dev.millrace.gpu.internal.djl.LabelRange;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a model's outputs mean. Its component names are part of the checkpoint format.
 *
 * @param classes 0 for a quantity
 * @param unit what an error of 1 is in the quantity's own terms
 */
public record Task(int classes, double unit) {
    /** With more, reading every score back would cost as much as the step. */
    private static final int MOST_CLASSES_IN_TRAINING = 1000;

    /** The bins of log odds from which the AUC is found. Rows in one bin count as tied. */
    private static final int BINS = 2048;

    // The places in a tally. After these come each class's rows, predictions and hits, and then the bins of each of two
    // classes.
    private static final int WEIGHT = 0;
    private static final int ERRORS = 1;
    private static final int PREDICTED = 2;
    private static final int SQUARED_ERRORS = 2;
    private static final int LABELS = 3;
    private static final int SQUARED_LABELS = 4;
    private static final int BY_CLASS = 5;

    public static Task of(Features features) {
        return features.classCount() > 0
                ? new Task(features.classCount(), 1)
                : new Task(
                        0,
                        (Double) features.decode(new float[] {1}).value()
                                - (Double) features.decode(new float[] {0}).value());
    }

    /** Without features, only DJL's losses for two classes or for one number say what the outputs mean. */
    static Optional<Task> inTraining(@Nullable Features features, Loss loss, NDList labels, NDList predictions) {
        if (labels.isEmpty() || LabelRange.takesProbabilities(loss)) {
            return Optional.empty();
        }
        Task task = features != null
                ? of(features)
                : labels.size() > 1
                        ? null
                        : LabelRange.isOfTwoClasses(loss, labels, predictions)
                                ? new Task(2, 1)
                                : loss.getClass() == L2Loss.class || loss.getClass() == L1Loss.class
                                        ? new Task(0, 1)
                                        : null;
        return Optional.ofNullable(task).filter(known -> known.classes <= MOST_CLASSES_IN_TRAINING);
    }

    /** Whether a batch has one label and the right outputs for each row. */
    public boolean fits(long rows, long labels, long outputs) {
        return labels == rows && (outputs == rows * Math.max(1, classes) || (classes == 2 && outputs == rows));
    }

    /** Returns a tally of no rows. Tallies are added place by place. */
    public double[] empty() {
        return new double[BY_CLASS + 3 * classes + (classes == 2 ? 2 * BINS : 0)];
    }

    public void add(double[] labels, double[] outputs, double @Nullable [] weights, double[] tally) {
        int width = outputs.length / labels.length;
        for (int row = 0; row < labels.length; row++) {
            double weight = weights == null ? 1 : weights[row];
            int at = row * width;
            tally[WEIGHT] += weight;
            if (classes == 0) {
                addQuantity(labels[row], outputs[at], weight, tally);
            } else if (classes == 2) {
                addOfTwo(labels[row], width == 1 ? outputs[at] : outputs[at + 1] - outputs[at], weight, tally);
            } else {
                addOfMany((int) labels[row], outputs, at, weight, tally);
            }
        }
    }

    private static void addQuantity(double label, double output, double weight, double[] tally) {
        tally[ERRORS] += weight * Math.abs(label - output);
        tally[SQUARED_ERRORS] += weight * (label - output) * (label - output);
        tally[LABELS] += weight * label;
        tally[SQUARED_LABELS] += weight * label * label;
    }

    /** A label between 0 and 1 is partly of each class. */
    private void addOfTwo(double label, double logOdds, double weight, double[] tally) {
        double lesser = Math.exp(-Math.abs(logOdds));
        tally[ERRORS] += weight * (Math.max(logOdds, 0) - logOdds * label + Math.log(1 + lesser));
        tally[PREDICTED] += weight * (logOdds > 0 ? 1 : lesser) / (1 + lesser);
        count(0, logOdds > 0 ? 1 : 0, weight * (1 - label), tally);
        count(1, logOdds > 0 ? 1 : 0, weight * label, tally);
        // The bins widen with the log odds, so that no score is beyond them.
        int bin = Math.min(BINS - 1, (int) ((1 + logOdds / (4 + Math.abs(logOdds))) * (BINS / 2)));
        tally[binAt(bin)] += weight * (1 - label);
        tally[binAt(bin) + 1] += weight * label;
    }

    private void addOfMany(int label, double[] outputs, int at, double weight, double[] tally) {
        int best = 0;
        for (int i = 1; i < classes; i++) {
            best = outputs[at + i] > outputs[at + best] ? i : best;
        }
        double odds = 0;
        for (int i = 0; i < classes; i++) {
            odds += Math.exp(outputs[at + i] - outputs[at + best]);
        }
        tally[ERRORS] += weight * (outputs[at + best] - outputs[at + label] + Math.log(odds));
        count(label, best, weight, tally);
    }

    private static void count(int label, int predicted, double weight, double[] tally) {
        tally[BY_CLASS + 3 * label] += weight;
        tally[BY_CLASS + 3 * predicted + 1] += weight;
        tally[BY_CLASS + 3 * label + 2] += label == predicted ? weight : 0;
    }

    /** Leaves out a metric that these rows do not define, such as the AUC of one class. */
    public Map<String, Double> metrics(double[] tally) {
        Map<String, Double> metrics = new TreeMap<>();
        double weight = tally[WEIGHT];
        if (classes == 0) {
            put(metrics, "mae", unit * tally[ERRORS], weight);
            put(metrics, "rmse", unit * Math.sqrt(tally[SQUARED_ERRORS]), Math.sqrt(weight));
            double spread = tally[SQUARED_LABELS] - tally[LABELS] * tally[LABELS] / weight;
            put(metrics, "r2", spread - tally[SQUARED_ERRORS], spread > 1e-12 * tally[SQUARED_LABELS] ? spread : 0);
            return metrics;
        }
        double hits = 0;
        double commonest = 0;
        double precisions = 0;
        double recalls = 0;
        int present = 0;
        for (int at = BY_CLASS; at < BY_CLASS + 3 * classes; at += 3) {
            hits += tally[at + 2];
            commonest = Math.max(commonest, tally[at]);
            if (tally[at] > 0 && (classes > 2 || at > BY_CLASS)) {
                present++;
                precisions += tally[at + 1] > 0 ? tally[at + 2] / tally[at + 1] : 0;
                recalls += tally[at + 2] / tally[at];
            }
        }
        put(metrics, "logLoss", tally[ERRORS], weight);
        put(metrics, "accuracy", hits, weight);
        put(metrics, "baselineAccuracy", commonest, weight);
        put(metrics, "precision", precisions, present);
        put(metrics, "recall", recalls, present);
        if (classes == 2) {
            put(metrics, "calibration", tally[PREDICTED], tally[BY_CLASS + 3]);
            put(metrics, "auc", pairsInOrder(tally), tally[BY_CLASS] * tally[BY_CLASS + 3]);
        }
        return metrics;
    }

    private double pairsInOrder(double[] tally) {
        double pairs = 0;
        double below = 0;
        for (int at = binAt(0); at < tally.length; at += 2) {
            pairs += tally[at + 1] * (below + tally[at] / 2);
            below += tally[at];
        }
        return pairs;
    }

    private int binAt(int bin) {
        return BY_CLASS + 3 * classes + 2 * bin;
    }

    private static void put(Map<String, Double> metrics, String name, double sum, double over) {
        if (over > 0) {
            metrics.put(name, sum / over);
        }
    }
}
