package dev.millrace.gpu;

import java.util.Locale;
import java.util.Optional;

/**
 * Decides whether a snapshot takes the place of the one that is served.
 *
 * <pre>{@code
 * Gate strict = candidate -> candidate.loss() > 0.3 ? Optional.of("its loss is above 0.3") : Gate.DEFAULT.objection(candidate);
 * }</pre>
 */
@FunctionalInterface
public interface Gate {
    /**
     * Refuses a candidate that is clearly worse than the served model on the recent rows. It also refuses while the served model does
     * clearly worse on those than it did when it was published: a model that has learned wrong labels fits wrong labels best.
     */
    Gate DEFAULT = candidate -> candidate.rowsHaveChanged()
            ? Optional.of(String.format(
                    Locale.ROOT,
                    "the latest rows are unlike earlier ones: the served model's loss has gone from %.4g to %.4g",
                    candidate.publishedLoss(),
                    candidate.servedLoss()))
            : candidate.isClearlyWorse()
                    ? Optional.of(String.format(
                            Locale.ROOT,
                            "its loss is %.4g, and the served model's %.4g",
                            candidate.loss(),
                            candidate.servedLoss()))
                    : Optional.empty();

    /** Returns why the candidate must not be served, or nothing to publish it. It may be called while training goes on. */
    Optional<String> objection(Candidate candidate);

    /** A snapshot that waits to be published. Its losses are means over recent rows that neither model had learned when it scored them. */
    interface Candidate {
        /** Returns the training step that it is from. */
        long step();

        /** Returns its own loss. */
        double loss();

        /** Returns the served model's loss on the same rows, or NaN if nothing is served yet. */
        double servedLoss();

        /** The {@link #loss} with which the served model was published, or NaN. */
        double publishedLoss();

        /** Whether its loss is above the served model's by 2% and three standard errors. */
        boolean isClearlyWorse();

        /** Whether the served model's loss, on the recent rows or the last of them, is above its published one by 25% and four standard errors. */
        boolean rowsHaveChanged();

        /** Loads it, for a check of your own. The caller closes it. */
        TableModel load();
    }
}
