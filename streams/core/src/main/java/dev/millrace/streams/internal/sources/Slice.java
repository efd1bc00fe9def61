package dev.millrace.streams.internal.sources;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.RowSteps;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * The offsets from {@code from} up to {@code to} of a piece, with the block that has their records.
 *
 * @param block null for the end of a split, or of the epoch
 * @param shift what to add to an offset to get its count in the lane, and later in the epoch
 */
record Slice<T>(
        @Nullable Piece piece, long from, long to, @Nullable Block<T> block, long shift) {
    Slice<T> after(long others) {
        return new Slice<>(piece, from, to, block, shift + others);
    }

    long bytes() {
        return block == null ? 0 : block.bytes();
    }

    /** With no test, every offset is wanted. */
    Chunk<T> decode(SplitSource<T> source, @Nullable LongPredicate wanted, boolean tolerant) {
        Piece of = requireNonNull(piece);
        Decoding<T> decoding = new Decoding<>(tolerant, record -> record);
        try {
            decoding.add(of.split(), from, to, wanted, block);
        } catch (RuntimeException e) {
            throw Lane.cannotRead(of.info(), e);
        }
        Chunk<T> chunk = decoding.chunk();
        Schema schema = source.schema().orElse(null);
        if (schema == null
                || chunk.isEmpty()
                || (chunk.values() instanceof Rows rows && rows.schema().equals(schema))) {
            return chunk;
        }
        // Later stages count on a schema that was known in advance.
        return RowSteps.dropping(
                tolerant ? Chunks.tolerant(chunk) : chunk,
                rest -> rest.withValues(Chunks.<T>typed(Collator.standard()
                        .collate(rest.values(), rest.origins())
                        .as(schema))));
    }
}
