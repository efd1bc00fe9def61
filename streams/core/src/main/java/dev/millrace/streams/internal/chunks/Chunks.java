package dev.millrace.streams.internal.chunks;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.storage.Weigher;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.ledger.Cut;
import dev.millrace.streams.internal.ledger.Skipped;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Cuts, joins and weighs chunks. */
public final class Chunks {
    private static final int SAMPLED_ROWS = 4;

    private Chunks() {}

    public static Chunk<Long> ofIndices(Origins indices) {
        return Chunk.of(new Indices(indices), indices);
    }

    /** Returns a chunk that tells steps with state that these splits have ended. */
    public static <T> Chunk<T> ending(List<? extends Split> splits, Cut.Kind kind) {
        return Chunk.<T>empty()
                .with(Trail.NONE.skipping(Skipped.NONE.withCuts(splits.stream()
                        .map(split -> Cut.at(split, 0, kind, null))
                        .toList())));
    }

    /** Returns the chunk with each of its origins, and of those that it skipped, under another split. */
    public static <T> Chunk<T> withSplits(Chunk<T> chunk, UnaryOperator<Split> rename) {
        return Chunk.of(chunk.values(), chunk.origins().withSplits(rename))
                .with(chunk.trail().withSkipped(chunk.trail().skipped().withSplits(rename)));
    }

    /** Returns the chunk such that the steps after it collect bad records and go on, where they would fail. */
    public static <T> Chunk<T> tolerant(Chunk<T> chunk) {
        return chunk.with(chunk.trail().tolerating());
    }

    /** Returns the origins of the rows that a chunk was made from: its own, unless a batch function changed their number. */
    public static Origins inputsOf(Chunk<?> chunk) {
        return requireNonNullElse(chunk.trail().inputs(), chunk.origins());
    }

    /** Returns the chunk, or throws the failure that follows it. */
    public static <T> Chunk<T> orThrow(Chunk<T> chunk) {
        RuntimeException failure = chunk.trail().failure();
        if (failure != null) {
            throw failure;
        }
        return chunk;
    }

    /** Returns the chunk such that it settles one of its rows without holding it. */
    public static <T> Chunk<T> without(Chunk<T> chunk, int row, List<BadRecord> why) {
        return chunk.select(IntStream.range(0, chunk.size())
                        .filter(other -> other != row)
                        .toArray())
                .with(chunk.trail().skipping(Skipped.of(chunk.origins().subList(row, row + 1), why)));
    }

    public static <T> Chunk<T> slice(Chunk<T> chunk, int from, int to) {
        Trail sliced = chunk.trail().withWindowLeft(chunk.trail().windowLeft() + chunk.size() - to);
        Rows encoded = encodedOf(chunk);
        sliced = chunk.trail().encoded() == null
                ? sliced
                : sliced.withEncoded(encoded == null ? null : encoded.subList(from, to));
        if (chunk.values() instanceof Rows rows) {
            return Chunks.<T>ofRows(rows.subList(from, to)).with(sliced);
        }
        if (chunk.values() instanceof Parsed<T> parsed) {
            return Chunk.of(parsed.subList(from, to), chunk.origins().subList(from, to))
                    .with(sliced);
        }
        return chunk.select(IntStream.range(from, to).toArray()).with(sliced);
    }

    /** Returns the rows of all these chunks, without what else they settle. */
    public static <T> Chunk<T> join(List<Chunk<T>> chunks) {
        List<Chunk<T>> pieces = chunks.stream()
                .filter(chunk -> !chunk.isEmpty())
                .map(chunk -> chunk.with(Trail.NONE))
                .toList();
        return pieces.isEmpty() ? Chunk.empty() : concat(pieces);
    }

    /** Joins lists of values. Tables stay in their columns. */
    public static <T> List<T> joinValues(List<List<T>> lists) {
        List<List<T>> pieces = lists.stream().filter(list -> !list.isEmpty()).toList();
        if (pieces.size() == 1) {
            return pieces.get(0);
        }
        return !pieces.isEmpty() && pieces.stream().allMatch(Rows.class::isInstance)
                ? typed(Rows.concat(pieces.stream().map(Rows.class::cast).toList()))
                : pieces.stream().flatMap(List::stream).toList();
    }

    /** Joins chunks that have rows and have given up their skipped origins. */
    public static <T> Chunk<T> concat(List<Chunk<T>> pieces) {
        if (pieces.size() == 1) {
            return pieces.get(0);
        }
        Trail trail = pieces.get(0)
                .trail()
                .withWindowLeft(pieces.get(pieces.size() - 1).trail().windowLeft())
                .withEncoded(
                        pieces.stream().allMatch(piece -> encodedOf(piece) != null)
                                ? Rows.concat(pieces.stream()
                                        .map(piece -> requireNonNull(encodedOf(piece)))
                                        .toList())
                                : null);
        if (pieces.stream().allMatch(piece -> piece.values() instanceof Rows)) {
            return Chunks.<T>ofRows(Rows.concat(pieces.stream().map(Chunk::rows).toList()))
                    .with(trail);
        }
        Origins origins = Origins.concat(pieces.stream().map(Chunk::origins).toList());
        if (pieces.stream().allMatch(piece -> piece.values() instanceof Indices)) {
            return Chunk.<T>of(typed(new Indices(origins)), origins).with(trail);
        }
        if (pieces.stream().allMatch(piece -> piece.values() instanceof Parsed)) {
            return Chunk.of(
                            Parsed.concat(pieces.stream()
                                    .map(piece -> (Parsed<T>) piece.values())
                                    .toList()),
                            origins)
                    .with(trail);
        }
        List<T> values = new ArrayList<>(origins.size());
        pieces.forEach(piece -> values.addAll(piece.values()));
        return Chunk.of(values, origins).with(trail);
    }

    /** See {@link Trail#encoded}. */
    public static @Nullable Rows encodedOf(Chunk<?> chunk) {
        Rows encoded = chunk.trail().encoded();
        return encoded != null && encoded.size() == chunk.size() ? encoded : null;
    }

    public static <T> Chunk<T> ofRows(Rows rows) {
        return Chunk.of(typed(rows), rows.origins());
    }

    @SuppressWarnings("unchecked") // Only used for a list of the same class as the List<T> that it was made from.
    public static <T> List<T> typed(List<?> values) {
        return (List<T>) values;
    }

    /** Weighs the next row, and names it if it is past the limits. */
    public static long weigh(Chunk<?> chunk, int row, Weigher weigher) {
        try {
            return chunk.values() instanceof Indices
                    ? Long.BYTES
                    : chunk.values() instanceof Parsed<?> parsed
                            ? parsed.bytes(row)
                            : weigher.next(chunk.values().get(row));
        } catch (RuntimeException e) {
            throw new DataException(chunk.origins().get(row), String.valueOf(e.getMessage()), e);
        }
    }

    /** Returns about how much memory an element of a stream holds. It looks at a few rows, and throws for none. */
    public static long estimate(@Nullable Object element) {
        if (!(element instanceof Chunk<?> chunk) || chunk.isEmpty()) {
            return 0;
        }
        Rows encoded = encodedOf(chunk);
        int samples = Math.min(SAMPLED_ROWS, chunk.size());
        Weigher weigher = new Weigher();
        long bytes = 0;
        try {
            weigher.follow(
                    chunk.size() > 1 && !(chunk.values() instanceof Parsed)
                            ? chunk.values().get(chunk.size() - 1)
                            : null);
            for (int i = 0; i < samples; i++) {
                bytes += weigh(chunk, (int) ((long) i * chunk.size() / samples), weigher);
            }
        } catch (RuntimeException e) {
            return bytes; // The stage that needs the row reports it.
        }
        return bytes / samples * chunk.size() + (encoded == null ? 0 : encoded.bytes(0, encoded.size()));
    }
}
