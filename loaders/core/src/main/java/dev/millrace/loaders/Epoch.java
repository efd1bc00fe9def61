package dev.millrace.loaders;

import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Ledger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/** What has been delivered and acknowledged in one pass over the data. */
final class Epoch {
    private static final int MAX_OUT_OF_ORDER = 65_536;

    final Run run;
    final Cursor start;
    /** Null for a dataset. */
    final @Nullable Ledger ledger;

    final BadRecords.Judge badRecords;

    /** For a dataset, the {@link DrawnIndices} after each batch that has been sampled and not yet received. */
    final Queue<Long> drawn = new ConcurrentLinkedQueue<>();

    private Cursor delivered;
    /** The end of the unbroken run of acknowledged batches. */
    private Cursor acknowledged;
    /** Batches that were acknowledged before an earlier one, by step. */
    private final Map<Long, Cursor> ahead = new HashMap<>();

    private boolean drained;

    Epoch(Run run, Cursor start, @Nullable Ledger ledger) {
        this.run = run;
        this.start = start;
        this.ledger = ledger;
        badRecords = run.settings.badRecords().newJudge();
        delivered = start;
        acknowledged = start;
    }

    /** Returns the types as of the last batch delivered, so that what was only prefetched never reaches the next epoch. */
    synchronized List<Schema> schemas() {
        return delivered.schemas();
    }

    synchronized void deliver(Batch batch) {
        if (batch.size() == 0) {
            // It only settles dropped rows, which need no training.
            settle(batch);
            acknowledged = acknowledged.steps() == delivered.steps() ? batch.after : acknowledged;
        }
        delivered = batch.after;
        drained = false;
    }

    /** Returns a batch that takes a step and no row. */
    synchronized Batch filler(Rows row) {
        Cursor after = new Cursor(
                delivered.epoch(),
                delivered.steps() + 1,
                delivered.position(),
                delivered.drawn(),
                delivered.left(),
                delivered.windowLeft(),
                delivered.schemas());
        return new Batch(Chunk.of(row, row.origins().withSplits(split -> RankBatches.FILLER)), this, after);
    }

    synchronized void drain() {
        drained = true;
    }

    synchronized void acknowledge(Batch batch) {
        if (batch.after.steps() <= acknowledged.steps()) {
            return;
        }
        settle(batch);
        ahead.put(batch.after.steps(), batch.after);
        for (Cursor next = ahead.remove(acknowledged.steps() + 1);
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

    synchronized Progress progress() {
        return new Progress(acknowledged, ledger == null ? null : ledger.copy());
    }

    synchronized Progress progressAfter(Batch batch) {
        if (ledger == null) {
            return new Progress(batch.after, null);
        }
        long ahead = batch.after.steps() - acknowledged.steps();
        if (ahead < 0 || ahead > 1) {
            throw new IllegalStateException(
                    "A stream's state after a batch is known once the batches before it are acknowledged, and until a later one is");
        }
        Ledger after = ledger.copy();
        after.settle(batch.chunk);
        return new Progress(ahead == 0 ? acknowledged : batch.after, after);
    }

    private void settle(Batch batch) {
        if (ledger != null) {
            ledger.settle(batch.chunk);
        }
    }
}
