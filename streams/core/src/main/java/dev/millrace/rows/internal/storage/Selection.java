package dev.millrace.rows.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Rows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Rows picked from chunks that share a schema. It copies no values, and retains no more chunks than it has rows, or else one. */
public final class Selection {
    private static final int COMPLETE = 1;
    private static final int ENCODED = 2;

    public final int size;

    /** What holds for every chunk. */
    private final int traits;

    final StructStorage[] chunks;

    /** For each row, its {@link #place}. Null when these are the neighbouring rows of one chunk from {@link #first} on. */
    final long @Nullable [] places;

    private final int first;

    public Selection(StructStorage chunk) {
        this(chunk, 0, chunk.size());
    }

    private Selection(StructStorage chunk, int first, int size) {
        this(size, new StructStorage[] {chunk}, null, first);
    }

    private Selection(int size, StructStorage[] chunks, long @Nullable [] places, int first) {
        this.first = first;
        this.size = size;
        this.chunks = chunks;
        this.places = places;
        int all = COMPLETE | ENCODED;
        for (StructStorage chunk : chunks) {
            all &= (chunk.complete ? COMPLETE : 0) | (chunk.encoded != null ? ENCODED : 0);
        }
        traits = all;
    }

    /** Packs the number of a chunk and a row of it. */
    public static long place(int chunk, int row) {
        return (long) chunk << Integer.SIZE | row;
    }

    public static int chunkAt(long place) {
        return (int) (place >>> Integer.SIZE);
    }

    /** Takes a {@link #place} for each row. The arrays are not copied. */
    public static Selection of(StructStorage[] chunks, long[] places) {
        int inOrder = 1;
        while (inOrder < places.length && places[inOrder] == places[0] + inOrder) {
            inOrder++;
        }
        if (inOrder == places.length) {
            return new Selection(chunks[chunkAt(places[0])], (int) places[0], places.length);
        }
        if (chunks.length <= Math.max(1, places.length)) {
            return new Selection(places.length, chunks, places, 0);
        }
        StructStorage[] named = new StructStorage[places.length];
        long[] renumbered = new long[places.length];
        for (int i = 0; i < places.length; i++) {
            named[i] = chunks[chunkAt(places[i])];
            renumbered[i] = place(i, (int) places[i]);
        }
        return new Selection(places.length, named, renumbered, 0);
    }

    public static Selection concat(List<Selection> pieces) {
        List<StructStorage> chunks = new ArrayList<>();
        long[] places = new long[pieces.stream().mapToInt(piece -> piece.size).sum()];
        int at = 0;
        for (Selection piece : pieces) {
            long shift = place(chunks.size(), 0);
            for (int i = 0; i < piece.size; i++) {
                places[at + i] = shift + (piece.places == null ? piece.first + i : piece.places[i]);
            }
            Collections.addAll(chunks, piece.chunks);
            at += piece.size;
        }
        return of(chunks.toArray(StructStorage[]::new), places);
    }

    /** Returns where a table's rows are. It must have a column. */
    public static Selection in(Rows table) {
        return table.column(table.schema().names().get(0)).view().selection();
    }

    public StructStorage chunk(int i) {
        return chunks[places == null ? 0 : chunkAt(places[i])];
    }

    public int row(int i) {
        return places == null ? first + Objects.checkIndex(i, size) : (int) places[i];
    }

    /** Whether no chunk has a missing value, so that no row needs looking at. */
    public boolean isComplete() {
        return (traits & COMPLETE) != 0;
    }

    public boolean isWholeChunk() {
        return places == null && size == chunks[0].size();
    }

    public boolean isRange() {
        return places == null;
    }

    /** Whether every row has its {@link StructStorage#encoded} form. */
    public boolean isEncoded() {
        return size > 0 && (traits & ENCODED) != 0;
    }

    /** Returns a range with the encoded form of its rows. */
    public Selection with(StructStorage encoded) {
        return new Selection(chunks[0].with(new StructStorage.Encoded(encoded, first)), first, size);
    }

    /** Returns the same rows in their encoded form. */
    public Selection encoded() {
        StructStorage[] encoded = new StructStorage[chunks.length];
        int[] firsts = new int[chunks.length];
        for (int i = 0; i < chunks.length; i++) {
            StructStorage.Encoded own = requireNonNull(chunks[i].encoded);
            encoded[i] = own.rows();
            firsts[i] = own.first();
        }
        if (places == null) {
            return new Selection(encoded[0], first - firsts[0], size);
        }
        long[] shifted = new long[size];
        for (int i = 0; i < size; i++) {
            shifted[i] = places[i] - firsts[chunkAt(places[i])];
        }
        return new Selection(size, encoded, shifted, 0);
    }

    public Selection select(int[] picks) {
        long[] picked = new long[picks.length];
        for (int i = 0; i < picks.length; i++) {
            picked[i] = places == null ? row(picks[i]) : places[picks[i]];
        }
        return of(chunks, picked);
    }

    public Selection slice(int from, int to) {
        return places == null ? new Selection(chunks[0], first + from, to - from) : of(chunks, Arrays.copyOfRange(places, from, to));
    }

    /** Returns about how much memory some of the rows take. */
    public long bytes(int from, int to) {
        if (from < to && (isRange() || chunk(from).dense)) {
            return isRange() ? chunks[0].bytes(first + from, first + to) : (to - from) * chunk(from).bytes(row(from));
        }
        long bytes = 0;
        for (int i = from; i < to; i++) {
            bytes += chunk(i).bytes(row(i));
        }
        return bytes;
    }
}
