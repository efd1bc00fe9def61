package dev.millrace.loaders.internal.run;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.loaders.internal.inputs.RankBatches;
import dev.millrace.loaders.internal.state.BatchPosition;
import dev.millrace.loaders.internal.state.DrawnIndices;
import dev.millrace.loaders.internal.state.RunPosition;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Judge;
import dev.millrace.streams.internal.ledger.Settled;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What has been delivered and acknowledged in one pass over the data. */
final class Epoch {
    private static final int MAX_OUT_OF_ORDER = 65_536;

    /** Knows what a position in this run is valid for. */
    final Positions run;

    final BatchPosition start;
    /** Null for a dataset. */
    final @Nullable Settled ledger;

    final Judge badRecords;

    /** For a dataset, the {@link DrawnIndices} after each batch that has been sampled and not yet received. */
    final Queue<Long> drawn = new ConcurrentLinkedQueue<>();

    private volatile BatchPosition received;
    private BatchPosition delivered;
    /** The end of the unbroken run of acknowledged batches. */
    private BatchPosition acknowledged;
    /** Batches that were acknowledged before an earlier one, by step. */
    private final Map<Long, BatchPosition> ahead = new HashMap<>();

    private boolean drained;
    private @Nullable Promise promise;

    Epoch(Positions run, BatchPosition start, @Nullable Settled ledger, BadRecords policy) {
        this.run = run;
        this.start = start;
        this.ledger = ledger;
        badRecords = new Judge(policy);
        received = start;
        delivered = start;
        acknowledged = start;
    }

    /** Returns the types as of the last batch delivered, so that what was only prefetched never reaches the next epoch. */
    synchronized List<Schema> schemas() {
        return delivered.schemas();
    }

    /** Gives the graph's next chunk its place. */
    DeliveredBatch receive(Chunk<Row> chunk) {
        BatchPosition after = received.after(chunk, requireNonNullElse(drawn.poll(), DrawnIndices.UNKNOWN));
        received = after;
        return new DeliveredBatch(chunk, this, after);
    }

    /** Returns the types as of the last batch that the graph has made. */
    List<Schema> schemasReceived() {
        return received.schemas();
    }

    synchronized void deliver(DeliveredBatch batch) {
        if (batch.size() == 0) {
            // It only settles dropped rows, which need no training.
            settle(batch);
            acknowledged = acknowledged.steps() == delivered.steps() ? batch.after : acknowledged;
        }
        delivered = batch.after;
        drained = false;
    }

    /** Returns a batch that takes a step and no row. */
    synchronized DeliveredBatch filler(Rows row) {
        BatchPosition after = new BatchPosition(
                delivered.epoch(),
                delivered.steps() + 1,
                delivered.position(),
                delivered.drawn(),
                delivered.left(),
                delivered.windowLeft(),
                delivered.schemas());
        return new DeliveredBatch(Chunk.of(row, row.origins().withSplits(split -> RankBatches.FILLER)), this, after);
    }

    synchronized void drain() {
        drained = true;
    }

    synchronized void acknowledge(DeliveredBatch batch) {
        if (batch.after.steps() <= acknowledged.steps()) {
            return;
        }
        settle(batch);
        ahead.put(batch.after.steps(), batch.after);
        for (BatchPosition next = ahead.remove(acknowledged.steps() + 1);
                next != null;
                next = ahead.remove(next.steps() + 1)) {
            acknowledged = next;
        }
        if (ahead.size() > MAX_OUT_OF_ORDER) {
            throw new IllegalStateException("Batch %d was never acknowledged, and holds back the %d after it"
                    .formatted(acknowledged.steps() + 1, ahead.size()));
        }
    }

    /** Whether every batch has been delivered and acknowledged. */
    synchronized boolean isFinished() {
        return drained && acknowledged.steps() == delivered.steps();
    }

    synchronized RunPosition position() {
        return new RunPosition(acknowledged, ledger == null ? null : ledger.copy());
    }

    synchronized RunPosition positionAfter(DeliveredBatch batch) {
        if (ledger == null) {
            return new RunPosition(batch.after, null);
        }
        boolean isAhead = isAhead(batch);
        Settled after = ledger.copy();
        after.add(batch.origins(), batch.chunk.trail().skipped());
        return new RunPosition(isAhead ? batch.after : acknowledged, after);
    }

    private boolean isAhead(DeliveredBatch batch) {
        long steps = batch.after.steps() - acknowledged.steps();
        if (ledger != null && (steps < 0 || steps > 1)) {
            throw new IllegalStateException(
                    "A stream's state after a batch is known once the batches before it are acknowledged, and until a later one is");
        }
        return steps > 0;
    }

    /**
     * Like {@link #positionAfter}, but the ledger is copied only when it is asked for or about to move on. Most steps are followed by another and
     * not by a checkpoint. It holds until the next call.
     */
    synchronized Supplier<RunPosition> promiseAfter(DeliveredBatch batch) {
        var unused = isAhead(batch);
        Promise own = new Promise(batch);
        promise = own;
        return own;
    }

    synchronized void keepPromise() {
        if (promise != null) {
            var unused = promise.get();
            promise = null;
        }
    }

    private final class Promise implements Supplier<RunPosition> {
        final DeliveredBatch batch;
        private @Nullable RunPosition position;

        Promise(DeliveredBatch batch) {
            this.batch = batch;
        }

        @Override
        public RunPosition get() {
            synchronized (Epoch.this) {
                position = position != null ? position : positionAfter(batch);
                return position;
            }
        }
    }

    private void settle(DeliveredBatch batch) {
        if (promise != null && !promise.batch.after.equals(batch.after)) {
            keepPromise();
        }
        if (ledger != null) {
            ledger.add(batch.origins(), batch.chunk.trail().skipped());
        }
    }
}
