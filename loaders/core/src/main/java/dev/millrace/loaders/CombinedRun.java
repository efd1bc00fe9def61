package dev.millrace.loaders;

import java.util.Map;
import java.util.function.Function;

/**
 * An open {@link CombinedLoader}. Each loop is the next epoch, and gives a batch under each loader's name at every step. A step is acknowledged as
 * a whole, when the loop comes back for the next.
 */
public interface CombinedRun extends Iterable<Map<String, Batch>>, AutoCloseable {
    /** Returns the position after the acknowledged steps. After a whole epoch, that is the start of the next. */
    LoaderState state();

    /** Returns the position as it will be once the step that the loop is in is acknowledged: what a checkpoint inside the loop needs. */
    LoaderState stateAfterStep();

    /** Returns what each loader has done so far. */
    Map<String, LoaderStats> stats();

    /**
     * Returns the steps with each loader's batches in another form, as {@code DeviceBatches.ofEach} does for arrays on a device.
     *
     * @param form takes over a loader's run, and is closed with this one
     * @param host returns the batch that an element stands for
     */
    <T, F extends Iterable<T> & AutoCloseable> Iterable<Map<String, T>> in(
            Function<Run, F> form, Function<T, Batch> host);

    /** Closes every loader's run, as {@link Run#close} describes. */
    @Override
    void close();
}
