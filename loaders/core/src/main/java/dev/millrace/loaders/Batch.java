package dev.millrace.loaders;

import dev.millrace.rows.Column;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Sized;
import dev.millrace.streams.Chunk;

/** The rows of one training step, as columns on the host. Immutable, and valid for as long as it is referenced. */
public final class Batch implements Sized {
    final Chunk<Row> chunk;
    final Epoch epoch;
    final Cursor after;
    final Delivery delivery;

    Batch(Chunk<Row> chunk, Epoch epoch, Cursor after) {
        this(chunk, epoch, after, Delivery.of(chunk));
    }

    private Batch(Chunk<Row> chunk, Epoch epoch, Cursor after, Delivery delivery) {
        this.delivery = delivery;
        this.chunk = chunk;
        this.epoch = epoch;
        this.after = after;
    }

    @Override
    public int size() {
        return chunk.size();
    }

    public Schema schema() {
        return rows().schema();
    }

    /** Returns a column, or throws an {@link IllegalArgumentException} that lists the names. */
    public Column column(String name) {
        return rows().column(name);
    }

    /** Returns the batch as a table, which is also a list of rows. */
    public Rows rows() {
        return chunk.rows();
    }

    /** Returns where each row came from: its index in a dataset, or its split and offset in a stream. */
    public Origins origins() {
        return chunk.origins();
    }

    public long epoch() {
        return after.epoch();
    }

    /**
     * Whether this batch is only there so that all ranks take the same number of steps. It holds a copy of one row, which
     * must count for nothing: give its loss and metrics a weight of zero.
     */
    public boolean isFiller() {
        return delivery.inputs().split(0).equals(RankBatches.FILLER);
    }

    /**
     * Returns the run's state as it will be once this batch is acknowledged: what a checkpoint inside the loop needs.
     *
     * @throws IllegalStateException if the source cannot seek
     */
    public LoaderState stateAfter() {
        return epoch.run.stateOf(epoch.progressAfter(this));
    }

    Batch without(int row) {
        return new Batch(chunk.without(row), epoch, after, delivery.rejecting(row));
    }

    @Override
    public String toString() {
        return "Batch of " + rows();
    }
}
