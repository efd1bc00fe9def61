package dev.millrace.rows;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Rows picked from chunks that share a schema. It copies no values, and retains only the chunks that it names. */
final class Selection {
    final int size;
    /** Whether every chunk has only dense columns and no missing value, so that no row needs looking at. */
    final boolean plain;
    /** One for each row, or a single one for all. */
    private final StructVector[] chunks;
    /** Null when this is all of one chunk, in order. */
    private final int @Nullable [] rows;

    Selection(StructVector chunk) {
        this(chunk.size(), chunk.plain, new StructVector[] {chunk}, null);
    }

    private Selection(int size, boolean plain, StructVector[] chunks, int @Nullable [] rows) {
        this.size = size;
        this.plain = plain;
        this.chunks = chunks;
        this.rows = rows;
    }

    static Selection concat(List<Selection> pieces) {
        int size = pieces.stream().mapToInt(piece -> piece.size).sum();
        StructVector[] chunks = new StructVector[size];
        int[] rows = new int[size];
        int at = 0;
        for (Selection piece : pieces) {
            if (piece.isOfOneChunk()) {
                Arrays.fill(chunks, at, at + piece.size, piece.chunks[0]);
            } else {
                System.arraycopy(piece.chunks, 0, chunks, at, piece.size);
            }
            for (int i = 0; i < piece.size; i++) {
                rows[at + i] = piece.row(i);
            }
            at += piece.size;
        }
        return new Selection(size, pieces.stream().allMatch(piece -> piece.plain), chunks, rows);
    }

    StructVector chunk(int i) {
        return chunks[chunks.length == 1 ? 0 : i];
    }

    int row(int i) {
        return rows == null ? Objects.checkIndex(i, size) : rows[i];
    }

    boolean isWholeChunk() {
        return rows == null;
    }

    boolean isOfOneChunk() {
        return chunks.length == 1;
    }

    Selection select(int[] picks) {
        StructVector[] newChunks = isOfOneChunk() ? chunks : new StructVector[picks.length];
        int[] newRows = new int[picks.length];
        for (int i = 0; i < picks.length; i++) {
            newRows[i] = row(picks[i]);
            if (!isOfOneChunk()) {
                newChunks[i] = chunks[picks[i]];
            }
        }
        return new Selection(picks.length, plain, newChunks, newRows);
    }

    Selection slice(int from, int to) {
        return new Selection(
                to - from,
                plain,
                isOfOneChunk() ? chunks : Arrays.copyOfRange(chunks, from, to),
                rows == null ? IntStream.range(from, to).toArray() : Arrays.copyOfRange(rows, from, to));
    }
}
