package dev.millrace.features;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * How much each row counts. Its component names are part of the stored format.
 *
 * @param mean of the column in the fitted rows. Weights are divided by it, so that their unit does not change how fast a model learns
 * @param negatives the share of the first class's rows that is trained on
 */
record Weighting(@Nullable String column, double mean, double negatives) {
    static final Weighting EVEN = new Weighting(null, 1, 1);

    /** {@code labels} are the encoded ones. */
    Tensor encode(Rows rows, Tensor labels) {
        float[] weights = new float[rows.size()];
        Arrays.fill(weights, 1);
        if (column != null) {
            double[] given = Quantities.oneEach(rows, column, Values::number);
            for (int row = 0; row < weights.length; row++) {
                if (!isWeight(given[row] / mean)) {
                    throw Values.badRow(
                            rows,
                            column,
                            row,
                            Double.isNaN(given[row])
                                    ? "the weight is missing"
                                    : "a weight must be from 0 to a billion times the mean, got " + given[row]);
                }
                weights[row] = (float) (given[row] / mean);
            }
        }
        long[] classes = negatives < 1 ? labels.toLongArray() : new long[0];
        for (int row = 0; row < classes.length; row++) {
            weights[row] /= classes[row] == 0 ? (float) negatives : 1;
        }
        return Tensor.of(weights);
    }

    private static boolean isWeight(double weight) {
        return weight >= 0 && weight <= 1e9;
    }

    /** Takes in a batch's weights. One that is none is left for training to report as a bad record. */
    static void note(Rows rows, String column, Spread weights) {
        Values.forEach(rows, column, (value, row) -> {
            if (value instanceof Number number && number.doubleValue() >= 0 && Double.isFinite(number.doubleValue())) {
                weights.add(number.doubleValue());
            }
        });
    }

    static Weighting of(String column, Spread weights) {
        weights.finish();
        if (!(weights.mean() > 0)) {
            throw new DataException("The weights in \"" + column + "\" must be numbers, and not all 0");
        }
        return new Weighting(column, weights.mean(), 1);
    }
}
