package dev.millrace.streams;

import dev.millrace.Internal;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.collate.Collator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/** Stateless work on one chunk. Steps that are joined by {@link #andThen} run as a single task. */
@FunctionalInterface
@Internal
public interface Step<T, R> {
    Chunk<R> apply(Chunk<T> chunk);

    default <V> Step<T, V> andThen(Step<R, V> next) {
        return chunk -> next.apply(apply(chunk));
    }

    /** Returns the step that does nothing. */
    @SuppressWarnings("unchecked") // It returns its argument.
    static <T> Step<T, T> identity() {
        return (Step<T, T>) RowSteps.IDENTITY;
    }

    /** Replaces each row. */
    static <T, R> Step<T, R> map(RowFunction<? super T, ? extends R> function) {
        return map("map", function);
    }

    /** Like {@link #map(RowFunction)}, under another name in errors. */
    static <T, R> Step<T, R> map(String name, RowFunction<? super T, ? extends R> function) {
        return chunk -> RowSteps.expand(chunk, name, (row, value, out) -> out.add(function.apply(value)));
    }

    /** Replaces each row, with randomness that depends only on the seed, the epoch and the row's origin. */
    static <T, R> Step<T, R> augment(long seed, long epoch, RandomFunction<? super T, ? extends R> function) {
        return chunk -> RowSteps.expand(
                chunk,
                "augment",
                (row, value, out) -> out.add(function.apply(
                        value,
                        RandomFunction.generator(seed, epoch, chunk.origins().get(row)))));
    }

    /** Replaces a chunk's table by another with the same rows. The chunks must hold {@link Rows}. */
    static Step<Row, Row> ofRows(UnaryOperator<Rows> function) {
        return chunk ->
                RowSteps.dropping(chunk, rest -> rest.isEmpty() ? rest : rest.withValues(function.apply(rest.rows())));
    }

    /** Turns a whole batch into columns. It is the half of collation that does not depend on earlier batches. */
    static <T> Step<T, Row> collate(Collator collator) {
        return chunk -> Collating.alone(chunk, collator, null);
    }

    /** Like {@link #collate(Collator)}, by a user's function. */
    static <T> Step<T, Row> collate(Collator collator, RowFunction<List<T>, ? extends Map<String, ?>> function) {
        return chunk -> Collating.alone(chunk, collator, rows -> function.apply(rows.values()));
    }

    /** Keeps the rows that pass. The others count as settled. */
    static <T> Step<T, T> filter(Predicate<? super T> test) {
        return chunk ->
                RowSteps.filter(chunk, "filter", row -> test.test(chunk.values().get(row)));
    }

    /** Replaces each row by any number of rows, up to 2^20. Its origin is settled once all of them are. */
    static <T, R> Step<T, R> flatMap(RowFunction<? super T, ? extends Iterable<? extends R>> function) {
        return chunk ->
                RowSteps.expand(chunk, "flatMap", (row, value, out) -> RowSteps.addAll(function.apply(value), out));
    }
}
