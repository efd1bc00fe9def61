package dev.millrace.loaders;

import dev.millrace.rows.Schema;
import dev.millrace.streams.Ledger;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What has been delivered and acknowledged in one pass over the data. */
final class Epoch {
    final Run run;
    final long number;
    final Ledger ledger;
    private final boolean keepsLedger;

    /** The types as of the last batch delivered, so that what was only prefetched never reaches the next epoch. */
    private volatile List<Schema> schemas;

    Epoch(Run run, long number, @Nullable Epoch previous, Input input) {
        this.run = run;
        this.number = number;
        keepsLedger = input instanceof Input.Streamed stream && stream.source().isSeekable();
        boolean endless = input instanceof Input.Streamed stream
                && stream.source().length().isUnbounded();
        ledger = previous != null && endless ? previous.ledger : new Ledger();
        schemas = previous == null ? List.of() : previous.schemas;
    }

    /** Returns the schema that a collating stage starts from. */
    Schema schema(int stage) {
        return stage < schemas.size() ? schemas.get(stage) : Schema.empty();
    }

    void delivered(Batch batch) {
        schemas = batch.chunk.schemas();
    }

    void acknowledge(Batch batch) {
        if (keepsLedger) {
            ledger.settle(batch.chunk);
        }
    }
}
