package dev.millrace.streams;

import java.util.function.Predicate;

/** Stateless work on one chunk. Steps that are joined by {@link #andThen} run as a single task. */
@FunctionalInterface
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
        return chunk -> RowSteps.expand(chunk, "map", (value, out) -> out.add(function.apply(value)));
    }

    /** Keeps the rows that pass. The others count as settled. */
    static <T> Step<T, T> filter(Predicate<? super T> test) {
        return chunk ->
                RowSteps.filter(chunk, "filter", row -> test.test(chunk.values().get(row)));
    }

    /** Replaces each row by any number of rows, up to 2^20. Its origin is settled once all of them are. */
    static <T, R> Step<T, R> flatMap(RowFunction<? super T, ? extends Iterable<? extends R>> function) {
        return chunk -> RowSteps.expand(chunk, "flatMap", (value, out) -> RowSteps.addAll(function.apply(value), out));
    }
}
