package dev.millrace.loaders;

import dev.millrace.rows.Column;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.streams.Chunk;

/** The rows of one training step, as columns on the host. Immutable, and valid for as long as it is referenced. */
public final class Batch {
    final Chunk<Row> chunk;
    final Epoch epoch;
    final long position;

    Batch(Chunk<Row> chunk, Epoch epoch, long position) {
        this.chunk = chunk;
        this.epoch = epoch;
        this.position = position;
    }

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
        return epoch.number;
    }

    @Override
    public String toString() {
        return "Batch of " + rows();
    }
}
