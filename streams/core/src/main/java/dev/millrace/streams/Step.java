package dev.millrace.streams;

import dev.millrace.streams.internal.chunks.RowSteps;
import dev.millrace.streams.internal.chunks.Unsettled;
import dev.millrace.streams.internal.ledger.Settled;
import java.util.function.Predicate;

/** Stateless work on one chunk. Run it with {@link Stages#parallel}; steps that are joined by {@link #andThen} are then one task. */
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

    /**
     * Leaves out the rows that a ledger has settled by now. A source does that for whole records, so this is needed only after {@link
     * #flatMap} and {@link Stages#mapWithState}, of whose rows some may be trained, or be those of another rank. It belongs after the last row step.
     */
    static <T> Step<T, T> unsettled(Ledger ledger) {
        Settled settled = ledger.view().settled();
        return settled.keepsCuts() || settled.hasLeftovers() ? new Unsettled<>(settled) : identity();
    }
}
