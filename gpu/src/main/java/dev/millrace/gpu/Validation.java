package dev.millrace.gpu;

import dev.millrace.loaders.DataLoader;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How a trainer scores rows that it never learns from. By default it does so after each epoch, goes by the log loss, the RMSE or else the
 * loss, and ends with the best weights. Immutable.
 *
 * <pre>{@code
 * model.trainer().validate(Validation.on(heldOut).patience(5)).fit(training, 100);
 * }</pre>
 *
 * @param everySteps 0 for after each epoch
 * @param patience training ends after so many validations in a row that are no better than the best
 * @param metric null for the default
 */
public record Validation(
        DataLoader rows,
        long everySteps,
        int patience,
        @Nullable String metric,
        boolean maximizes,
        boolean keepsBest) {
    /** What one validation found, after that step. */
    public record Result(long step, Map<String, Double> metrics) {}

    public Validation {
        if (rows.length().isUnbounded()) {
            throw new IllegalArgumentException("Validation needs rows that end; read a topic untilEnd()");
        }
        if (everySteps < 0 || patience < 1) {
            throw new IllegalArgumentException("everySteps must not be negative, and patience must be at least 1, got "
                    + everySteps + " and " + patience);
        }
    }

    /** Takes a loader of the same kind of rows as the trainer's. Every validation reads all of it. */
    public static Validation on(DataLoader rows) {
        return new Validation(rows, 0, Integer.MAX_VALUE, null, false, true);
    }

    /** Validates after every so many steps, in place of after each epoch. */
    public Validation everySteps(long steps) {
        return new Validation(rows, steps, patience, metric, maximizes, keepsBest);
    }

    /** Stops training after so many validations in a row that are no better than the best. */
    public Validation patience(int validations) {
        return new Validation(rows, everySteps, validations, metric, maximizes, keepsBest);
    }

    /** Goes by this metric, of which less is better. */
    public Validation minimizing(String name) {
        return new Validation(rows, everySteps, patience, name, false, keepsBest);
    }

    /** Goes by this metric, of which more is better, such as {@code "auc"}. */
    public Validation maximizing(String name) {
        return new Validation(rows, everySteps, patience, name, true, keepsBest);
    }

    /** Leaves the latest weights in the model and its snapshots, as suits a stream that drifts away from the validation's rows. */
    public Validation keepingLatest() {
        return new Validation(rows, everySteps, patience, metric, maximizes, false);
    }
}
