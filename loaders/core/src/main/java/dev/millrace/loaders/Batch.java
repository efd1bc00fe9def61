package dev.millrace.loaders;

import dev.millrace.rows.Column;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Sized;

/**
 * The rows of one training step, as columns on the host. You can read it by column or by row:
 *
 * <pre>{@code
 * float[] prices = batch.column("price").toFloatArray();
 * String user = batch.rows().get(0).getString("user");
 * }</pre>
 *
 * <p>It is immutable, and stays valid after the loop has moved on.
 */
public interface Batch extends Sized {
    /** Returns the columns' names and types. */
    Schema schema();

    /** Returns a column, or throws an {@link IllegalArgumentException} that lists the names. */
    Column column(String name);

    /** Returns the batch as a table, which is also a list of rows. */
    Rows rows();

    /** Returns where each row came from: its index in a dataset, or its split and offset in a stream. */
    Origins origins();

    /** Returns the epoch that it belongs to, counted from 0. */
    long epoch();

    /**
     * Whether this batch is only there so that all ranks take the same number of steps. It holds a copy of one row, which
     * must count for nothing: give its loss and metrics a weight of zero.
     */
    boolean isFiller();

    /**
     * Returns the position just after this batch. Save it inside the loop, once the batch is trained, to resume with the next one.
     *
     * @throws IllegalStateException if the source cannot be read again from the middle, as an iterable or a publisher cannot
     */
    LoaderState stateAfter();
}
