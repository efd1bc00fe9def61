package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** How many rows each row of a chunk gave, and from that the origins of the results and of the rows that gave none. */
public final class Tally {
    private final List<?> values;
    private final Origins input;
    private final Trail trail;
    private final int[] counts;
    private int end;
    private boolean oneEach = true;
    private @Nullable RuntimeException failure;
    private Origins dropped = Origins.of(Split.INDEXED);
    private final List<BadRecord> bad = new ArrayList<>();

    public Tally(Chunk<?> chunk) {
        values = chunk.values();
        input = chunk.origins();
        trail = chunk.trail();
        counts = new int[chunk.size()];
        end = chunk.size();
        failure = trail.failure();
    }

    public void gave(int row, int count) {
        counts[row] = count;
        oneEach &= count == 1;
    }

    /** Returns whether to go on with the next row. */
    public boolean failed(int row, String step, Throwable cause) {
        DataException problem =
                cause instanceof DataException known && known.origin().equals(Optional.of(input.get(row)))
                        ? known
                        : new DataException(input.get(row), step + " threw " + cause, cause);
        if (trail.tolerant() && Judge.isRecordsFault(cause)) {
            bad.add(new BadRecord(input.get(row), problem, values.get(row)));
            gave(row, 0);
            return true;
        }
        failure = problem;
        // The earlier parts of the same origin stay behind too, so that none of it can look settled.
        end = Math.max(0, row - input.part(row));
        return false;
    }

    /** Returns the chunk of what the rows gave, in their order. Any results after a failure are left out. */
    public <R> Chunk<R> chunkOf(List<R> results) {
        Origins origins = origins();
        List<R> kept = results.size() == origins.size() ? results : results.subList(0, origins.size());
        // Rows that were only passed on stay in their columns.
        Rows table = values instanceof Rows rows && !(kept instanceof Rows)
                ? Rows.ofViews(rows.schema(), kept, origins)
                : null;
        return Chunk.of(table == null ? kept : Chunks.<R>typed(table), origins).with(trail());
    }

    /** Returns, for each result, the row that gave it. */
    int[] sources() {
        int[] sources = new int[Arrays.stream(counts, 0, end).sum()];
        for (int row = 0, at = 0; row < end; row++) {
            for (int left = counts[row]; left > 0; left--) {
                sources[at++] = row;
            }
        }
        return sources;
    }

    /** Call it before {@link #trail}. */
    Origins origins() {
        if (oneEach) {
            return end == input.size() ? input : input.subList(0, end);
        }
        int[] sources = sources();
        Numbering results = new Numbering(sources.length);
        Numbering none = new Numbering(end);
        int[] droppedRows = new int[end];
        for (int row = 0, rows; row < end; row += rows) {
            boolean whole = isRenumbered(row);
            rows = whole ? input.parts(row) : 1;
            int gave = 0;
            for (int each = row; each < row + rows; each++) {
                gave += counts[each];
            }
            if (!whole && gave > 1) {
                throw new DataException(
                        input.get(row), "a second flatMap must come before shuffling and batching", null);
            }
            if (gave == 0) {
                droppedRows[none.size] = row;
            }
            for (int part = 0; part < Math.max(1, gave); part++) {
                (gave == 0 ? none : results)
                        .add(whole ? part : input.part(row), whole ? Math.max(1, gave) : input.parts(row));
            }
        }
        dropped = input.select(Arrays.copyOf(droppedRows, none.size)).withParts(none.part, none.parts);
        return input.select(sources).withParts(results.part, results.parts);
    }

    Trail trail() {
        return trail.skipping(dropped.isEmpty() && bad.isEmpty() ? Skipped.NONE : Skipped.of(dropped, bad))
                .failing(failure);
    }

    /**
     * A part keeps its number if a shuffle or a batch sampler has put its siblings in other chunks. So do those that a replay buffer made, which
     * counts on their places in the shuffle.
     */
    private boolean isRenumbered(int first) {
        int parts = input.parts(first);
        boolean all = first + parts <= end;
        for (int part = 0; all && parts > 1 && part < parts; part++) {
            all = input.part(first + part) == part
                    && input.offset(first + part) == input.offset(first)
                    && input.split(first + part).equals(input.split(first))
                    && !input.isReplayed(first + part);
        }
        return all;
    }

    private static final class Numbering {
        final int[] part;
        final int[] parts;
        int size;

        Numbering(int capacity) {
            part = new int[capacity];
            parts = new int[capacity];
        }

        void add(int number, int of) {
            part[size] = number;
            parts[size++] = of;
        }
    }
}
