package dev.millrace.loaders.internal.run;

import dev.millrace.loaders.Batch;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.internal.inputs.RankBatches;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.rows.Column;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import java.util.List;

/** A batch, with its place in its epoch. */
public final class DeliveredBatch implements Batch {
    final Chunk<Row> chunk;
    final Epoch epoch;
    public final BatchPosition after;
    public final Delivery delivery;

    DeliveredBatch(Chunk<Row> chunk, Epoch epoch, BatchPosition after) {
        this(chunk, epoch, after, Delivery.of(chunk));
    }

    private DeliveredBatch(Chunk<Row> chunk, Epoch epoch, BatchPosition after, Delivery delivery) {
        this.delivery = delivery;
        this.chunk = chunk;
        this.epoch = epoch;
        this.after = after;
    }

    public static DeliveredBatch of(Batch batch) {
        return (DeliveredBatch) batch;
    }

    @Override
    public int size() {
        return chunk.size();
    }

    @Override
    public Schema schema() {
        return rows().schema();
    }

    @Override
    public Column column(String name) {
        return rows().column(name);
    }

    @Override
    public Rows rows() {
        return chunk.rows();
    }

    @Override
    public Origins origins() {
        return chunk.origins();
    }

    @Override
    public long epoch() {
        return after.epoch();
    }

    @Override
    public boolean isFiller() {
        return delivery.inputs().split(0).equals(RankBatches.FILLER);
    }

    @Override
    public LoaderState stateAfter() {
        return epoch.run.stateOf(epoch.positionAfter(this));
    }

    DeliveredBatch without(int row) {
        return new DeliveredBatch(Chunks.without(chunk, row, List.of()), epoch, after, delivery.rejecting(row));
    }

    @Override
    public String toString() {
        return "Batch of " + rows();
    }
}
