package dev.millrace.gpu.internal.train;

import dev.millrace.gpu.internal.train.Culprits.Culprit;
import dev.millrace.gpu.internal.train.Culprits.Evidence;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Decides whether the rows that a step fails on are at fault, or the model. One that has diverged must not have a whole topic skipped. */
final class Blame {
    /** After a restart, so many rows may be blamed on no other evidence before the model has learned any. */
    private static final int UNPROVEN_ROWS = 16;

    private final TrainingState state;
    private @Nullable Rows lastLearned;
    private long unproven;
    private long ofOtherShape;

    Blame(TrainingState state) {
        this.state = state;
    }

    boolean hasLearned() {
        return lastLearned != null;
    }

    void learned(Rows rows) {
        lastLearned = rows;
    }

    /** Returns nothing if the fault is the model's. */
    List<DataException> badRows(Culprits trials) {
        Rows control = lastLearned;
        boolean isNew = state.scores.steps() == 0;
        if (control != null ? !trials.takes(control, Double.MAX_VALUE) : isNew && !trials.isModelSound()) {
            return List.of();
        }
        List<Culprit> found = trials.search();
        boolean ordinary =
                control != null ? trials.takes(control, state.gradients.ordinary()) : state.gradients.wasLastOrdinary();
        if (control == null && !isNew && found.size() == trials.rows()) {
            unproven += found.stream()
                    .filter(row -> row.evidence() == Evidence.NONE)
                    .count();
        }
        boolean trusted = ordinary && (control != null || unproven <= UNPROVEN_ROWS);
        List<Culprit> blamed = found.stream()
                .filter(row -> switch (row.evidence()) {
                    case VALUES, SHAPE -> true;
                    case EXTREME -> control != null || ordinary;
                    case NONE -> trusted;
                })
                .toList();
        checkShapeIsUsual(blamed);
        return blamed.stream().map(Culprit::failure).toList();
    }

    /** A model takes its shape from its first batch, which on a quiet topic is one record, and that may be the odd one. */
    private void checkShapeIsUsual(List<Culprit> blamed) {
        List<Culprit> odd =
                blamed.stream().filter(row -> row.evidence() == Evidence.SHAPE).toList();
        ofOtherShape += odd.size();
        if (!odd.isEmpty() && state.scores.rows() > 0 && ofOtherShape > state.scores.rows()) {
            throw new IllegalStateException(
                    "More rows have another shape than the %d that the model has learned and taken its shape from (%s). Declare the column's type, so that the odd ones are bad records, and start a new model"
                            .formatted(state.scores.rows(), odd.get(0).failure().getMessage()));
        }
    }
}
