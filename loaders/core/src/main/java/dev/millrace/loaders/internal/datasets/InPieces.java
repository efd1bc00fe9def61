package dev.millrace.loaders.internal.datasets;

import dev.millrace.loaders.Dataset;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Trail;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.ArrayList;
import java.util.List;

/**
 * Loads a batch and runs the row steps on it a few rows at a time. A batch of camera photos is hundreds of megabytes as files, and a few
 * once they are cropped.
 */
public final class InPieces implements Step<Object, Object> {
    private static final long PIECE_BYTES = 4 << 20;

    private final Step<Object, Object> load;
    private final Step<Object, Object> after;

    /** It follows the latest rows' size, and changes only memory. */
    private volatile int rowsInPiece = 1;

    public InPieces(Step<Object, Object> load, Step<Object, Object> after) {
        this.load = load;
        this.after = after;
    }

    /** A dataset that fetches in bulk is asked for whole batches. */
    public static boolean suits(Dataset<?> dataset) {
        try {
            return dataset.getClass().getMethod("get", long[].class).getDeclaringClass() == Dataset.class;
        } catch (NoSuchMethodException e) {
            throw new LinkageError("Every dataset has this method", e);
        }
    }

    @Override
    public Chunk<Object> apply(Chunk<Object> indices) {
        if (indices.size() <= rowsInPiece) {
            return whole(indices);
        }
        List<Chunk<Object>> pieces = new ArrayList<>();
        Trail trail = indices.trail();
        Chunk<Object> bare = indices.with(trail.withSkipped(Skipped.NONE));
        for (int from = 0, to; from < indices.size() && trail.failure() == null; from = to) {
            to = from + Math.min(rowsInPiece, indices.size() - from);
            Chunk<Object> piece = whole(Chunks.slice(bare, from, to));
            trail = trail.skipping(piece.trail().skipped())
                    .failing(piece.trail().failure());
            pieces.add(piece);
        }
        return Chunks.join(pieces).with(trail);
    }

    private Chunk<Object> whole(Chunk<Object> indices) {
        Chunk<Object> loaded = load.apply(indices);
        if (!loaded.isEmpty()) {
            rowsInPiece = (int) Math.max(1, PIECE_BYTES / (1 + Chunks.estimate(loaded) / loaded.size()));
        }
        return after.apply(loaded);
    }
}
