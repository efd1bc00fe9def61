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

    public final int size;

    private final boolean complete;

    /** See {@link Storage#bytesOfEach}. */
    private final long bytesOfEach;

    final StructStorage[] chunks;

    /** For each row, its {@link #place}. Null when these are the neighbouring rows of one chunk from {@link #first} on. */
    final long @Nullable [] places;

    private final int first;

    private @Nullable Stretches stretches;

    /** For each chunk, the shortest stretch of rows that has all those that are picked from it. */
    record Stretches(int[] firsts, int[] counts, long rows) {}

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
        boolean all = true;
        long each = chunks.length == 0 ? 0 : chunks[0].bytesOfEach();
        for (StructStorage chunk : chunks) {
            all &= chunk.complete;
            each = chunk.bytesOfEach() == each ? each : -1;
        }
        complete = all;
        bytesOfEach = each;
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
        return complete;
    }

    public boolean isWholeChunk() {
        return places == null && size == chunks[0].size();
    }

    public boolean isRange() {
        return places == null;
    }

    public Selection select(int[] picks) {
        long[] picked = new long[picks.length];
        for (int i = 0; i < picks.length; i++) {
            picked[i] = places == null ? row(picks[i]) : places[picks[i]];
        }
        return of(chunks, picked);
    }

    public Selection slice(int from, int to) {
        return places == null
                ? new Selection(chunks[0], first + from, to - from)
                : of(chunks, Arrays.copyOfRange(places, from, to));
    }

    /** A race only works it out twice. */
    Stretches stretches() {
        Stretches known = stretches;
        if (known == null) {
            int[] firsts = new int[chunks.length];
            int[] counts = new int[chunks.length];
            Arrays.fill(firsts, Integer.MAX_VALUE);
            for (long place : requireNonNull(places)) {
                firsts[chunkAt(place)] = Math.min(firsts[chunkAt(place)], (int) place);
                counts[chunkAt(place)] = Math.max(counts[chunkAt(place)], (int) place + 1);
            }
            Arrays.setAll(counts, chunk -> Math.max(0, counts[chunk] - firsts[chunk]));
            known = new Stretches(
                    firsts, counts, Arrays.stream(counts).asLongStream().sum());
            stretches = known;
        }
        return known;
    }

    /** Returns about how much memory some of the rows take. */
    public long bytes(int from, int to) {
        if (isRange()) {
            return chunks[0].bytes(first + from, first + to);
        }
        if (bytesOfEach >= 0) {
            return (to - from) * bytesOfEach;
        }
        long bytes = 0;
        for (int i = from; i < to; i++) {
            bytes += chunk(i).bytes(row(i));
        }
        return bytes;
    }
}
