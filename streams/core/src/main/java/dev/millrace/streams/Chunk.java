package dev.millrace.streams;

import dev.millrace.Internal;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.storage.Weigher;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.RandomAccess;
import java.util.function.UnaryOperator;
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
    final Trail trail;

    Chunk(List<T> values, Origins origins, Trail trail) {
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
                values instanceof Rows rows ? typed(rows.withOrigins(origins)) : values, origins, Trail.NONE);
    }

    public static <T> Chunk<T> empty() {
        return of(List.of(), Origins.of(Split.INDEXED));
    }

    /** Returns other values, one for each of this chunk's origins: the rows that were loaded for its indices, say. */
    public <R> Chunk<R> withValues(List<R> others) {
        return Chunk.of(others, origins).with(trail);
    }

    /** Returns this chunk with each of its origins, and of those that it skipped, under another split. */
    @Internal
    public Chunk<T> withSplits(UnaryOperator<Split> rename) {
        return Chunk.of(values, origins.withSplits(rename))
                .with(trail.withSkipped(trail.skipped().withSplits(rename)));
    }

    boolean holdsIndices() {
        return values instanceof Indices;
    }

    /** Makes a chunk of dataset indices, which are their own origins. */
    static Chunk<Long> ofIndices(long[] indices) {
        Origins origins = Origins.of(Split.INDEXED, indices);
        return of(new Indices(origins), origins);
    }

    /** Returns this chunk such that the steps after it collect bad records and go on, where they would fail. */
    @Internal
    public Chunk<T> tolerant() {
        return with(trail.tolerating());
    }

    @Internal
    public boolean isTolerant() {
        return trail.tolerant();
    }

    /** Returns the bad records among the origins that this chunk settles. */
    public List<BadRecord> badRecords() {
        return trail.skipped().bad();
    }

    /** Returns the origins of the rows that this was made from: its own, unless a batch function changed their number. */
    @Internal
    public Origins inputs() {
        Origins inputs = trail.inputs();
        return inputs != null ? inputs : origins;
    }

    /** Returns the rows of all these chunks, without what else they settle. */
    @Internal
    public static <T> Chunk<T> join(List<Chunk<T>> chunks) {
        List<Chunk<T>> pieces = chunks.stream()
                .filter(chunk -> !chunk.isEmpty())
                .map(chunk -> chunk.with(Trail.NONE))
                .toList();
        return pieces.isEmpty() ? empty() : concat(pieces);
    }

    /** Returns this chunk, or throws the failure that follows it. */
    @Internal
    public Chunk<T> orThrow() {
        RuntimeException failure = trail.failure();
        if (failure != null) {
            throw failure;
        }
        return this;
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

    /** Returns the schema that each collating stage had reached with this chunk, in the order of the stages. */
    @Internal
    public List<Schema> schemas() {
        return trail.schemas();
    }

    /** Returns how many rows of the shuffle window come after this chunk's last row, or -1 if it never had a row. */
    @Internal
    public int windowLeft() {
        return trail.windowLeft();
    }

    /** Returns about how much memory the rows take. */
    public long bytes() {
        return bytes(0, size());
    }

    long bytes(int from, int to) {
        if (values instanceof Rows rows) {
            return rows.bytes(from, to);
        }
        long bytes = 0;
        for (int row = from; row < to; row++) {
            try {
                bytes += values instanceof Indices ? Long.BYTES : new Weigher().next(values.get(row));
            } catch (RuntimeException e) {
                throw new DataException(origins.get(row), String.valueOf(e.getMessage()), e);
            }
        }
        return bytes;
    }

    Chunk<T> with(Trail trail) {
        return new Chunk<>(values, origins, trail);
    }

    /** Returns these rows, in this order. The others are not settled by it. */
    public Chunk<T> select(int[] picks) {
        if (values instanceof Rows rows) {
            return ofRows(rows.select(picks), trail);
        }
        Origins picked = origins.select(picks);
        if (values instanceof Indices) {
            return new Chunk<>(typed(new Indices(picked)), picked, trail);
        }
        List<T> list = new ArrayList<>(picks.length);
        for (int pick : picks) {
            list.add(values.get(pick));
        }
        return new Chunk<>(list, picked, trail);
    }

    /** Returns this chunk such that it settles one of its rows without holding it. */
    @Internal
    public Chunk<T> without(int row) {
        return without(row, List.of());
    }

    Chunk<T> without(int row, List<BadRecord> why) {
        return select(IntStream.range(0, size()).filter(other -> other != row).toArray())
                .with(trail.skipping(Skipped.of(origins.subList(row, row + 1), why)));
    }

    Chunk<T> slice(int from, int to) {
        Trail sliced = trail.withWindowLeft(trail.windowLeft() + size() - to);
        if (values instanceof Rows rows) {
            return ofRows(rows.subList(from, to), sliced);
        }
        return select(IntStream.range(from, to).toArray()).with(sliced);
    }

    /** Joins chunks that have rows and have given up their skipped origins. */
    static <T> Chunk<T> concat(List<Chunk<T>> pieces) {
        if (pieces.size() == 1) {
            return pieces.get(0);
        }
        Trail trail =
                pieces.get(0).trail.withWindowLeft(pieces.get(pieces.size() - 1).windowLeft());
        if (pieces.stream().allMatch(piece -> piece.values instanceof Rows)) {
            return ofRows(Rows.concat(pieces.stream().map(Chunk::rows).toList()), trail);
        }
        Origins origins = Origins.concat(pieces.stream().map(Chunk::origins).toList());
        if (pieces.stream().allMatch(piece -> piece.values instanceof Indices)) {
            return new Chunk<>(typed(new Indices(origins)), origins, trail);
        }
        List<T> values = new ArrayList<>(origins.size());
        pieces.forEach(piece -> values.addAll(piece.values));
        return new Chunk<>(values, origins, trail);
    }

    private static <T> Chunk<T> ofRows(Rows rows, Trail trail) {
        return new Chunk<>(typed(rows), rows.origins(), trail);
    }

    @SuppressWarnings("unchecked") // Only used for a list of the same class as the List<T> that it was made from.
    private static <T> List<T> typed(List<?> values) {
        return (List<T>) values;
    }

    @Override
    public String toString() {
        return "Chunk of " + size() + " rows" + (isEmpty() ? "" : " from " + origins.get(0));
    }

    private static final class Indices extends AbstractList<Long> implements RandomAccess {
        private final Origins origins;

        Indices(Origins origins) {
            this.origins = origins;
        }

        @Override
        public Long get(int row) {
            return origins.offset(row);
        }

        @Override
        public int size() {
            return origins.size();
        }
    }
}
