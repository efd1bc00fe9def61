package dev.millrace.gpu.internal.train;

import ai.djl.engine.EngineException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Why some rows could not be learned. The model is as it was, and it is not yet known whether a row or the model is to blame. */
final class Fault extends Exception {
    /** What showed it. */
    enum Stage {
        /** A look at the rows alone. */
        VALUES,
        /** Scoring, before anything ran in training mode. */
        SCORING,
        TRAINING
    }

    final Stage stage;

    /** The norm of a gradient that was only too large, and otherwise NaN. */
    final double gradient;

    Fault(Stage stage, String what, @Nullable RuntimeException cause) {
        this(stage, what, cause, Double.NaN);
    }

    private Fault(Stage stage, String what, @Nullable RuntimeException cause, double gradient) {
        super(what, cause, false, false);
        this.stage = stage;
        this.gradient = gradient;
    }

    static Fault ofSpike(double norm) {
        return new Fault(
                Stage.TRAINING,
                String.format(Locale.ROOT, "A gradient is so large (%.1e) that it would ruin the model", norm),
                null,
                norm);
    }

    /** Returns what to throw if no row is to blame. */
    RuntimeException ofTheModel(long step) {
        return getCause() instanceof RuntimeException thrown
                ? thrown
                : new IllegalStateException("%s at step %d, which was not learned. No single row is to blame; %s"
                        .formatted(
                                getMessage(),
                                step,
                                stage == Stage.VALUES
                                        ? "check what the columns hold"
                                        : "check the data's scale, or try a lower learning rate"));
    }

    /** A kernel's failed check cannot be undone, so no trial can look for the row. */
    static RuntimeException explained(EngineException failure, long step) {
        return !String.valueOf(failure.getMessage()).contains("device-side assert")
                ? failure
                : new IllegalStateException(
                        "A check in a GPU kernel failed at step %d, most likely on an index outside an embedding or a label outside the classes. This process cannot use the GPU again; the same run on the CPU names the row"
                                .formatted(step),
                        failure);
    }

    static Fault thrown(RuntimeException cause, Stage stage) {
        String line =
                String.valueOf(cause.getMessage()).strip().lines().findFirst().orElse("");
        return new Fault(stage, "The model failed (" + line + ")", cause);
    }
}
