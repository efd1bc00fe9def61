package dev.millrace.rows.internal.storage;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Rows picked from chunks that share a schema. It copies no values, and retains only the chunks that it names. */
public final class Selection {
    public final int size;
    /** Whether every chunk has only dense columns and no missing value, so that no row needs looking at. */
    public final boolean plain;
    /** One for each row, or a single one for all. */
    private final StructStorage[] chunks;
    /** Null when these are the neighbouring rows of one chunk from {@link #first} on. */
    private final int @Nullable [] rows;

    private final int first;

    public Selection(StructStorage chunk) {
        this(chunk.size(), chunk.plain, new StructStorage[] {chunk}, null, 0);
    }

    private Selection(int size, boolean plain, StructStorage[] chunks, int @Nullable [] rows, int first) {
        this.first = first;
        this.size = size;
        this.plain = plain;
        this.chunks = chunks;
        this.rows = rows;
    }

    public static Selection concat(List<Selection> pieces) {
        int size = pieces.stream().mapToInt(piece -> piece.size).sum();
        StructStorage[] chunks = new StructStorage[size];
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
        return new Selection(size, pieces.stream().allMatch(piece -> piece.plain), chunks, rows, 0);
    }

    public StructStorage chunk(int i) {
        return chunks[chunks.length == 1 ? 0 : i];
    }

    public int row(int i) {
        return rows == null ? first + Objects.checkIndex(i, size) : rows[i];
    }

    public boolean isWholeChunk() {
        return rows == null && size == chunks[0].size();
    }

    public boolean isRange() {
        return rows == null;
    }

    public boolean isOfOneChunk() {
        return chunks.length == 1;
    }

    public Selection select(int[] picks) {
        StructStorage[] newChunks = isOfOneChunk() ? chunks : new StructStorage[picks.length];
        int[] newRows = new int[picks.length];
        for (int i = 0; i < picks.length; i++) {
            newRows[i] = row(picks[i]);
            if (!isOfOneChunk()) {
                newChunks[i] = chunks[picks[i]];
            }
        }
        return new Selection(picks.length, plain, newChunks, newRows, 0);
    }

    public Selection slice(int from, int to) {
        return new Selection(
                to - from,
                plain,
                isOfOneChunk() ? chunks : Arrays.copyOfRange(chunks, from, to),
                rows == null ? null : Arrays.copyOfRange(rows, from, to),
                rows == null ? first + from : 0);
    }
}
