package dev.millrace.loaders.internal.plan;

import dev.millrace.features.Features;
import dev.millrace.rows.Rows;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.chunks.Parsed;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Encodes a whole shuffle window, or chunk, before it is cut into batches. Each column then passes through the processor's cache once, and a
 * batch is a stretch of the result. That changes only speed: a row's numbers depend on that row alone, and {@link EncodeOperator} does
 * whatever was not done here.
 */
record EarlyEncoding(Features features) implements Step<Object, Object> {
    /** The most that a chunk's results may take. Wide ones gain nothing here. */
    private static final long MOST_BYTES = 8 << 20;

    @Override
    public Chunk<Object> apply(Chunk<Object> chunk) {

        long bytes = chunk.size()
                * ((long) Float.BYTES * features.width()
                        + (long) Long.BYTES * (features.inputs().size() + 1));
        if (chunk.isEmpty() || bytes > MOST_BYTES) {
            return chunk;
        }
        Rows rows = columnsOf(chunk);
        try {
            return rows == null || !features.encodeAlike(rows.schema())
                    ? chunk
                    : chunk.with(chunk.trail().withEncoded(Rows.of(features.encode(rows))));
        } catch (RuntimeException e) {
            return chunk; // It fails again in its batch, after the batches before that.
        }
    }

    /** Returns null if the rows are only objects. */
    static @Nullable Rows columnsOf(Chunk<Object> chunk) {
        List<?> values = chunk.values();
        return values instanceof Parsed<?> parsed
                ? parsed.columns(chunk.origins())
                : values instanceof Rows table ? table : null;
    }
}
