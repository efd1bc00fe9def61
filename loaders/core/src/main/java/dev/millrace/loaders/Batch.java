package dev.millrace.loaders;

import dev.millrace.rows.Column;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Sized;

/** The rows of one training step, as columns on the host. Immutable, and valid for as long as it is referenced. */
public interface Batch extends Sized {
    Schema schema();

    /** Returns a column, or throws an {@link IllegalArgumentException} that lists the names. */
    Column column(String name);

    /** Returns the batch as a table, which is also a list of rows. */
    Rows rows();

    /** Returns where each row came from: its index in a dataset, or its split and offset in a stream. */
    Origins origins();

    long epoch();

    /**
     * Whether this batch is only there so that all ranks take the same number of steps. It holds a copy of one row, which
     * must count for nothing: give its loss and metrics a weight of zero.
     */
    boolean isFiller();

    /**
     * Returns the run's state as it will be once this batch is acknowledged: what a checkpoint inside the loop needs.
     *
     * @throws IllegalStateException if the source cannot seek
     */
    LoaderState stateAfter();
}
