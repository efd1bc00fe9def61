package dev.millrace.streams.internal.stages;

import static java.util.Objects.requireNonNull;

import akka.NotUsed;
import akka.japi.Pair;
import akka.stream.javadsl.Flow;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.Step;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Parsed;
import dev.millrace.streams.internal.chunks.RowSteps;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The stages that end in columns. Each has a parallel half, and an ordered half for what depends on earlier batches. */
public final class Collating {
    private Collating() {}

    /** A batch between the two halves. {@code guessed} says that its rows are right only if the types have not changed since. */
    private record Collated(Chunk<?> input, Rows rows, boolean guessed) {
        Collated(Chunk<?> input, Rows rows) {
            this(input, rows, false);
        }

        long bytes() {
            return Chunks.estimate(Chunks.ofRows(rows));
        }

        Rows rowsOf(Chunk<?> left) {
            return rows.select(
                    left.origins().stream().mapToInt(input.origins()::indexOf).toArray());
        }
    }

    public static <T, R> Flow<Chunk<T>, Chunk<Row>, NotUsed> collate(
            Workers workers, String name, Step<T, R> before, Collator collator, Schema earlier) {
        // The parallel half reads it early, so it is only a guess, which the ordered half checks.
        AtomicReference<Schema> settled = new AtomicReference<>(earlier);
        Function<Chunk<T>, Collated> parallel = task(before, chunk -> {
            Rows guessed = chunk.values() instanceof Parsed<R> parsed && collator.hasFixedRules()
                    ? parsed.as(requireNonNull(settled.get()), collator.declared(), chunk.origins())
                    : null;
            return guessed != null
                    ? new Collated(chunk, guessed, true)
                    : new Collated(chunk, collator.collate(chunk.values(), chunk.origins()));
        });
        boolean onlyCollates = before.equals(Step.identity());
        return OrderedParallel.on(
                        workers,
                        name,
                        parallel,
                        Collated::bytes,
                        chunk -> onlyCollates
                                && (chunk.values() instanceof Parsed<T> parsed
                                        ? parsed.isReadyAs(requireNonNull(settled.get()))
                                        : collator.isReady(chunk.values())))
                .via(ordered(
                        earlier,
                        // Collated again without a bad row, so that its keys and types leave no trace.
                        (whole, left) -> collator.collate(left.values(), left.origins()),
                        (batch, schema) -> {
                            List<?> values = batch.input.values();
                            Rows rows = !batch.guessed
                                    ? collator.conform(values, batch.rows, schema)
                                    : batch.rows.schema().equals(schema)
                                            ? batch.rows
                                            : collator.conform(
                                                    values, collator.collate(values, batch.input.origins()), schema);
                            if (!rows.schema().equals(settled.get())) {
                                settled.set(rows.schema());
                            }
                            return rows;
                        }));
    }

    /** Like {@link #apply}, for fitted features. Batches whose rows were encoded ahead need no worker. */
    public static <T> Flow<Chunk<T>, Chunk<Row>, NotUsed> encode(
            Workers workers,
            String name,
            Step<T, T> before,
            Function<Rows, ? extends Map<String, ?>> features,
            Schema earlier) {
        Collator collator = Collator.standard();
        Function<Chunk<T>, Collated> parallel = task(before, chunk -> {
            Rows encoded = Chunks.encodedOf(chunk);
            Chunk<T> plain = chunk.with(chunk.trail().withEncoded(null));
            if (encoded == null) {
                return call(name, batch -> features.apply(batch.rows()), plain, collator);
            }
            Chunk<Row> rows = plain.withValues(encoded);
            return new Collated(rows, rows.rows());
        });
        return OrderedParallel.on(workers, name, parallel, Collated::bytes, chunk -> Chunks.encodedOf(chunk) != null)
                .via(ofResults(collator, earlier));
    }

    private static Flow<Collated, Chunk<Row>, NotUsed> ofResults(Collator collator, Schema earlier) {
        return ordered(
                earlier,
                Collated::rowsOf,
                (batch, schema) -> collator.conform(batch.rows, batch.rows, withShapesOf(batch.rows, schema)));
    }

    public static <T, R> Flow<Chunk<T>, Chunk<Row>, NotUsed> apply(
            Workers workers,
            String name,
            Step<T, R> before,
            RowFunction<Chunk<R>, ? extends Map<String, ?>> function,
            Collator collator,
            Schema earlier) {
        return OrderedParallel.on(
                        workers,
                        name,
                        task(before, chunk -> call(name, function, chunk, collator)),
                        Collated::bytes,
                        chunk -> false)
                .via(ofResults(collator, earlier));
    }

    public static <T> Chunk<Row> alone(
            Chunk<T> batch, Collator collator, @Nullable RowFunction<Chunk<T>, ? extends Map<String, ?>> function) {
        Collated collated = Collating.<T, T>task(
                        Step.identity(),
                        chunk -> function == null
                                ? new Collated(chunk, collator.collate(chunk.values(), chunk.origins()))
                                : call("collate", function, chunk, collator))
                .apply(batch);
        return Chunks.<Row>ofRows(collated.rows).with(collated.input.trail());
    }

    private static <T, R> Function<Chunk<T>, Collated> task(Step<T, R> before, Function<Chunk<R>, Collated> work) {
        // Throwing at once, since half a batch is never delivered.
        return element -> RowSteps.dropping(
                Chunks.orThrow(before.apply(element)),
                chunk -> chunk.isEmpty() ? new Collated(chunk, chunk.rows()) : work.apply(chunk));
    }

    private static <T> Collated call(
            String name, RowFunction<Chunk<T>, ? extends Map<String, ?>> function, Chunk<T> chunk, Collator collator) {
        Rows rows;
        try {
            rows = collator.columns(requireNonNull(function.apply(chunk), "the function returned null"));
        } catch (Throwable e) {
            if (e instanceof DataException known
                    && known.origin().filter(chunk.origins()::contains).isPresent()) {
                throw known;
            }
            // With no origin, so that no policy takes the first row for the bad one.
            throw new DataException(
                    chunk.origins().get(0) + ": " + name + " failed on the batch that starts with this row: " + e, e);
        }
        if (rows.size() == chunk.size()) {
            return new Collated(chunk.withValues(rows), collator.collate(rows, chunk.origins()));
        }
        // The results cannot be traced to single rows, so the batch settles its inputs as a whole.
        Origins derived = Origins.range(
                new Split("", "the batch from " + chunk.origins().get(0) + ", result row "), 0, rows.size());
        return new Collated(
                Chunk.of(rows, derived).with(chunk.trail().computedFrom(chunk.origins())),
                collator.collate(rows, derived));
    }

    /** A batch function chooses each batch's shapes, as when it pads to the longest row. Only elements widen. */
    private static Schema withShapesOf(Rows rows, Schema earlier) {
        if (rows.schema().equals(earlier)) {
            return earlier;
        }
        Map<String, ColumnType> types = earlier.toMap();
        rows.schema().toMap().forEach((name, type) -> {
            if (type instanceof ColumnType.Dense now && types.get(name) instanceof ColumnType.Dense before) {
                types.put(name, new ColumnType.Dense(before.element(), now.shape()));
            }
        });
        return Schema.of(types);
    }

    private static Flow<Collated, Chunk<Row>, NotUsed> ordered(
            Schema earlier, BiFunction<Collated, Chunk<?>, Rows> keep, BiFunction<Collated, Schema, Rows> conform) {
        return Flow.<Collated>create()
                .statefulMap(
                        () -> earlier,
                        (schema, whole) -> RowSteps.dropping(whole.input, left -> {
                            Collated batch = left.size() == whole.rows.size()
                                    ? whole
                                    : new Collated(left, keep.apply(whole, left));
                            Rows rows = batch.rows.isEmpty() ? batch.rows : conform.apply(batch, schema);
                            Schema next = rows.isEmpty() ? schema : Collator.after(batch.input.values(), rows, schema);
                            return Pair.create(
                                    next,
                                    Chunks.<Row>ofRows(rows).with(left.trail().withSchema(next)));
                        }),
                        schema -> Optional.empty());
    }
}
