package dev.millrace.loaders.internal.state;

import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.internal.Remainder;
import dev.millrace.streams.Chunk;
import java.util.List;

/**
 * A place between two batches. With a ledger, for a stream, it is all that a run needs to go on from there.
 *
 * @param steps the batches delivered in this epoch
 * @param position the batches of indices that they came from, which is more if a filter emptied some
 * @param drawn the {@link DrawnIndices} of those
 * @param left the part of the epoch that was being dealt out
 * @param windowLeft the rows that remain of a stream's shuffle window
 * @param schemas the types that each collating stage had reached
 */
public record BatchPosition(
        long epoch, long steps, long position, long drawn, Remainder left, int windowLeft, List<Schema> schemas) {
    public static BatchPosition startOf(long epoch, List<Schema> schemas) {
        return new BatchPosition(epoch, 0, 0, DrawnIndices.UNKNOWN, Remainder.ALL, 0, schemas);
    }

    public BatchPosition after(Chunk<Row> chunk, long nowDrawn) {
        return new BatchPosition(
                epoch,
                steps + (chunk.isEmpty() ? 0 : 1),
                position + 1,
                nowDrawn,
                left,
                chunk.trail().windowLeft() < 0 ? windowLeft : chunk.trail().windowLeft(),
                chunk.trail().schemas());
    }

    public BatchPosition withSchemas(List<Schema> others) {
        return new BatchPosition(epoch, steps, position, drawn, left, windowLeft, others);
    }

    /** Returns the schema that a collating stage goes on from. */
    public Schema schema(int stage) {
        return stage < schemas.size() ? schemas.get(stage) : Schema.empty();
    }
}
