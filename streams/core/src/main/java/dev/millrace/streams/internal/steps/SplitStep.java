package dev.millrace.streams.internal.steps;

import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.ledger.StepState;
import java.util.List;

/** What one split's step with state does. It takes many rows at once, so that a built-in one needs no object for each. One thread at a time calls it. */
public interface SplitStep<T, R> {
    int MAX_STATE_BYTES = 256 << 20;

    /** Takes what becomes of each row of a chunk. A row that it hears nothing of gave no output. */
    interface Outcomes {
        void gave(int row, int outputs);

        /** Makes a bad record of a row, and returns whether to go on. */
        boolean failed(int row, Throwable cause);
    }

    /**
     * What a step remembers at a cut.
     *
     * @param fresh whether that is what a new step does
     * @param pause how many records should pass before the next, so that taking them costs a record little
     */
    record Snapshot(StepState state, boolean fresh, long pause) {}

    /** Returns the outputs, in the order of the rows that gave them. */
    List<R> accept(Chunk<T> rows, Outcomes outcomes);

    /** Returns what is left at the end of the split. */
    default List<R> finish() throws Exception {
        return List.of();
    }

    /** Whether {@link #save} would have all that it holds. */
    default boolean canSave() {
        return true;
    }

    Snapshot save() throws Exception;

    void restore(byte[] state) throws Exception;

    /**
     * Goes on from the step of a split that has ended. Several may do so at once, so they must not change it.
     *
     * @param restored whether this step has its own state from an earlier run
     */
    default void inherit(SplitStep<T, R> ended, boolean restored) {}
}
