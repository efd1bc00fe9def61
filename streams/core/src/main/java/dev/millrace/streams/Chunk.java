package dev.millrace.streams;

import dev.millrace.Internal;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.storage.Weigher;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Indices;
import dev.millrace.streams.internal.chunks.Parsed;
import dev.millrace.streams.internal.chunks.Trail;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Some rows on their way through a stream, each with its origin. Immutable.
 *
 * <p>A chunk also carries the origins that it settles without holding a row for them: rows that a filter dropped, and
 * offsets that had no record. So a chunk with no rows can still mean progress.
 *
 * @param <T> a user's own row type, or {@link Row} once the values are in columns
 */
public final class Chunk<T> {
    private final List<T> values;
    private final Origins origins;
    private final Trail trail;

    private Chunk(List<T> values, Origins origins, Trail trail) {
        if (values.size() != origins.size()) {
            throw new IllegalArgumentException(values.size() + " rows need as many origins, got " + origins.size());
        }
        this.values = values;
        this.origins = origins;
        this.trail = trail;
    }

    /** Makes a chunk of Java values or of {@link Rows}. The list is not copied. */
    public static <T> Chunk<T> of(List<T> values, Origins origins) {
        return new Chunk<>(
                values instanceof Rows rows ? Chunks.<T>typed(rows.withOrigins(origins)) : values, origins, Trail.NONE);
    }

    public static <T> Chunk<T> empty() {
        return of(List.of(), Origins.of(Split.INDEXED));
    }

    /** Returns other values, one for each of this chunk's origins: the rows that were loaded for its indices, say. */
    public <R> Chunk<R> withValues(List<R> others) {
        return Chunk.of(others, origins).with(trail);
    }

    /** Returns the bad records among the origins that this chunk settles. */
    public List<BadRecord> badRecords() {
        return trail.skipped().bad();
    }

    public int size() {
        return values.size();
    }

    public boolean isEmpty() {
        return values.isEmpty();
    }

    public List<T> values() {
        return values;
    }

    public Origins origins() {
        return origins;
    }

    /**
     * Returns the values as columns.
     *
     * @throws IllegalStateException if they have not been collated
     */
    public Rows rows() {
        if (values instanceof Rows rows) {
            return rows;
        }
        if (isEmpty()) {
            return Rows.of(Map.of());
        }
        throw new IllegalStateException("This chunk holds Java values; pass it through Stages.collate first");
    }

    /** Returns about how much memory the rows take. */
    public long bytes() {
        if (values instanceof Rows rows) {
            return rows.bytes(0, size());
        }
        Weigher weigher = new Weigher();
        return IntStream.range(0, size())
                .mapToLong(row -> Chunks.weigh(this, row, weigher))
                .sum();
    }

    /**
     * Returns what stages pass along with the rows.
     *
     * @hidden
     */
    @Internal
    public Trail trail() {
        return trail;
    }

    /**
     * Returns the same rows with another trail.
     *
     * @hidden
     */
    @Internal
    public Chunk<T> with(Trail trail) {
        return new Chunk<>(values, origins, trail);
    }

    /** Returns these rows, in this order. The others are not settled by it. */
    public Chunk<T> select(int[] picks) {
        if (values instanceof Rows rows) {
            return Chunks.<T>ofRows(rows.select(picks)).with(trail);
        }
        Origins picked = origins.select(picks);
        if (values instanceof Parsed<T> parsed) {
            return new Chunk<>(parsed.select(picks), picked, trail);
        }
        if (values instanceof Indices) {
            return new Chunk<>(Chunks.<T>typed(new Indices(picked)), picked, trail);
        }
        List<T> list = new ArrayList<>(picks.length);
        for (int pick : picks) {
            list.add(values.get(pick));
        }
        return new Chunk<>(list, picked, trail);
    }

    @Override
    public String toString() {
        return "Chunk of " + size() + " rows" + (isEmpty() ? "" : " from " + origins.get(0));
    }
}
