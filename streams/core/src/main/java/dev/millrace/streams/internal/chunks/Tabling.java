package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.Collation;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.streams.Chunk;
import java.util.List;

/** Turns each chunk into columns by itself, for what works on columns before rows are batched. Thread-safe. */
public final class Tabling {
    private final Collator collator;
    private final Schema known;

    /** The types that decoded records have reached. Those that fit them need no objects. */
    private volatile Schema decoded;

    /** Every table gets at least the {@code known} columns, unless it is one already. */
    public Tabling(Collation collation, Schema known) {
        collator = new Collator(collation);
        this.known = known;
        decoded = known;
    }

    public <T> Chunk<Row> apply(Chunk<T> chunk) {
        return RowSteps.dropping(
                chunk, rest -> rest.withValues(rest.isEmpty() ? rest.rows() : tableOf(rest.values(), rest.origins())));
    }

    private Rows tableOf(List<?> values, Origins origins) {
        if (values instanceof Rows) {
            return collator.collate(values, origins);
        }
        if (!(values instanceof Parsed<?> parsed)) {
            return collator.conform(values, collator.collate(values, origins), known);
        }
        Schema earlier = decoded;
        Rows rows = parsed.as(earlier, collator.declared(), origins);
        if (rows == null) {
            rows = collator.conform(values, collator.collate(values, origins), earlier);
            decoded = Collator.after(values, rows, earlier);
        }
        return rows;
    }
}
