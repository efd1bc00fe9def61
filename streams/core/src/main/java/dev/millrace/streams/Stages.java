package dev.millrace.streams;

import akka.NotUsed;
import akka.stream.Attributes;
import akka.stream.javadsl.Flow;
import akka.stream.javadsl.Source;
import dev.millrace.rows.Collation;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.internal.FixedBatches;
import dev.millrace.sampling.internal.TokenBudget;
import dev.millrace.spi.StatefulStep;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.stages.Buckets;
import dev.millrace.streams.internal.stages.Collating;
import dev.millrace.streams.internal.stages.OrderedParallel;
import dev.millrace.streams.internal.stages.Regroup;
import dev.millrace.streams.internal.stages.Windows;
import dev.millrace.streams.internal.steps.UsersStep;
import dev.millrace.streams.internal.workers.MemoryBudget;
import dev.millrace.streams.internal.workers.OrderedTasks.Weighed;
import dev.millrace.streams.internal.workers.Pool;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * The stages of a loader, for use in any Akka graph.
 *
 * <p>All of them keep order, hold a bounded amount, and cancel when downstream does. When upstream fails, or a function
 * throws, they first deliver the rows that came before. Chunks with no rows pass through, because they can carry
 * settled origins: give them to the {@link Ledger}, and not to the model.
 */
public final class Stages {
    private static final int INDICES_IN_CHUNK = 1024;

    private Stages() {}

    /**
     * Emits a sampler's indices for one epoch, 1,024 to a chunk.
     *
     * <p><b>Emits when</b> downstream asks. <b>Backpressures</b> by not calling the sampler. <b>Completes when</b> the
     * epoch ends. <b>Cancels when</b> downstream does. <b>Fails when</b> the sampler throws.
     */
    public static Source<Chunk<Long>, NotUsed> sample(Sampler sampler, long epoch) {
        return sampleBatches(BatchSampler.of(sampler, INDICES_IN_CHUNK), epoch);
    }

    /**
     * Emits a batch sampler's indices for one epoch, one chunk to a batch. Place it on a dispatcher for blocking work if
     * the sampler may block.
     *
     * <p><b>Emits when</b> downstream asks. <b>Backpressures</b> by not calling the sampler. <b>Completes when</b> the
     * epoch ends. <b>Cancels when</b> downstream does. <b>Fails when</b> the sampler throws.
     */
    public static Source<Chunk<Long>, NotUsed> sampleBatches(BatchSampler sampler, long epoch) {
        return Source.unfoldResource(
                        () -> guard(() -> sampler.batches(epoch)),
                        // Copied, because a user's sampler may fill the same array again.
                        batches -> guard(() -> batches.hasNext()
                                ? Optional.of(Chunks.ofIndices(
                                        Origins.of(Split.INDEXED, batches.next().clone())))
                                : Optional.<Chunk<Long>>empty()),
                        batches -> {})
                .withAttributes(Attributes.name("sample"));
    }

    /**
     * Shuffles a stream one window at a time, holding one window while downstream has the one before.
     *
     * <p><b>Emits when</b> the window is full, or its oldest row has waited {@code maxWait}. <b>Backpressures when</b> a
     * full window awaits demand. <b>Completes when</b> upstream has and the last window is out. <b>Cancels when</b>
     * downstream does. <b>Fails when</b> upstream does, or a row is past the limits on size and nesting.
     */
    public static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> shuffle(Shuffle shuffle) {
        return Windows.shuffled(shuffle, null);
    }

    /**
     * Cuts each window of a stream into batches of similar length, so that rows times the longest length is within
     * {@code maxTokens}. The length is a column's value, or the length of its list, array or string.
     *
     * <p><b>Emits</b>, <b>backpressures</b>, <b>completes</b> and <b>cancels</b> as {@link #shuffle} does. <b>Fails
     * when</b> upstream does, or one row alone is over the budget.
     */
    public static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> buckets(Shuffle shuffle, String column, int maxTokens) {
        return Windows.inBuckets(shuffle, new Buckets(column, new TokenBudget(maxTokens)), null);
    }

    /** Like {@link #batch(int, LastBatch, Duration)}, keeping the last batch and with no deadline. */
    public static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> batch(int batchSize) {
        return batch(batchSize, LastBatch.KEEP, null);
    }

    /**
     * Cuts a stream into batches, holding one open batch and the rest of one chunk.
     *
     * <p><b>Emits when</b> the batch is full, or its oldest row has waited {@code maxWait}, counting its time in a
     * shuffle window; {@link LastBatch#DROP} never emits a short batch, nor settles its rows. <b>Backpressures when</b>
     * a full batch awaits demand. <b>Completes when</b> upstream has and the last batch is out. <b>Cancels when</b>
     * downstream does. <b>Fails when</b> upstream does.
     *
     * @param maxWait null to wait however long a batch takes
     */
    public static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> batch(
            int batchSize, LastBatch lastBatch, @Nullable Duration maxWait) {
        Window size = new Window(FixedBatches.checkBatchSize(batchSize), Long.MAX_VALUE);
        return Flow.fromGraph(new Regroup<T>(size, 0, lastBatch, maxWait, null, UnaryOperator.identity(), null))
                .named("batch");
    }

    /**
     * Replaces each row on the workers, holding two chunks for each as far as the {@link #memory} allows.
     *
     * <p><b>Emits when</b> the oldest task has finished. <b>Backpressures when</b> all its places are taken.
     * <b>Completes when</b> upstream has and every result is out. <b>Cancels when</b> downstream does, and starts no
     * further task. <b>Fails when</b> upstream does, or at the place in the order where the function threw.
     */
    public static <T, R> Flow<Chunk<T>, Chunk<R>, NotUsed> map(
            Workers workers, RowFunction<? super T, ? extends R> function) {
        return parallel(workers, "map", Step.<T, R>map(function)::apply);
    }

    /** Keeps the rows that pass, and settles the others. Its contract is that of {@link #map}. */
    public static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> filter(Workers workers, Predicate<? super T> test) {
        return parallel(workers, "filter", Step.<T>filter(test)::apply);
    }

    /** Replaces each row by any number of rows. Its contract is that of {@link #map}. */
    public static <T, R> Flow<Chunk<T>, Chunk<R>, NotUsed> flatMap(
            Workers workers, RowFunction<? super T, ? extends Iterable<? extends R>> function) {
        return parallel(workers, "flatMap", Step.<T, R>flatMap(function)::apply);
    }

    /**
     * Replaces each element on the workers. This is the stage for loading rows by index, and for running several {@link Step}s as one task.
     * Its contract is that of {@link #map}.
     *
     * @param name the stage's, in statistics
     */
    public static <A, T> Flow<A, Chunk<T>, NotUsed> parallel(
            Workers workers, String name, Function<A, Chunk<T>> function) {
        return OrderedParallel.on(workers, name, function, Chunks::estimate, element -> false);
    }

    /**
     * Gives batches another form ahead of demand, such as tensors on a device. It holds one for each worker, and more up to {@code batches}
     * or {@code bytes}. Otherwise its contract is that of {@link #map}. What it holds when it is cancelled is for the caller to free.
     */
    public static <A, B> Flow<A, B, NotUsed> prepare(
            Workers workers, Function<A, B> function, ToLongFunction<? super B> bytesOf, int batches, long bytes) {
        var room = new OrderedParallel.Room(workers.parallelism(), batches, OptionalLong.of(bytes));
        return OrderedParallel.on(workers, "device", function, bytesOf, element -> false, room);
    }

    /**
     * Runs a step with state on each split's rows, several splits at once. It belongs before the shuffle, and {@link Step#unsettled} after
     * the last row step. Open the source {@linkplain SourceContext.SplitUse#WHOLE with whole splits}. Its contract is that of {@link #map}.
     *
     * @param ledger the one that the source reads with, which also keeps the step's state
     * @param number how many steps with state come before this one
     */
    public static <T, R> Flow<Chunk<T>, Chunk<R>, NotUsed> mapWithState(
            Workers workers, Supplier<? extends StatefulStep<? super T, R>> steps, Ledger ledger, int number) {
        return UsersStep.<T, R>kind(steps).stage(workers, ledger, number);
    }

    /**
     * Returns attributes that give the stages of a graph one budget for what they hold ahead of its consumer. Each still holds one element,
     * and a shuffle the window that is in use.
     */
    public static Attributes memory(long bytes) {
        return Attributes.apply(new MemoryBudget(bytes));
    }

    /**
     * Turns each batch into columns on the workers, and then, in order, widens it to the types of the batches before it.
     *
     * <p><b>Emits</b>, <b>backpressures</b>, <b>completes</b> and <b>cancels</b> as {@link #map} does. <b>Fails
     * when</b> upstream does, or a value does not fit its column.
     */
    public static <T> Flow<Chunk<T>, Chunk<Row>, NotUsed> collate(Workers workers) {
        return collate(workers, "collate", Step.<T>identity(), Collation.INFERRED, Schema.empty());
    }

    /**
     * Like {@link #collate(Workers)}, with declared types.
     *
     * @param before runs first, in the same task
     * @param earlier the schema to go on from, or an empty one
     */
    public static <T, R> Flow<Chunk<T>, Chunk<Row>, NotUsed> collate(
            Workers workers, String name, Step<T, R> before, Collation collation, Schema earlier) {
        return Collating.collate(workers, name, before, Pool.collatorOf(workers, collation), earlier);
    }

    /** Like {@link #collateWith}, for batches that are columns already. */
    public static Flow<Chunk<Row>, Chunk<Row>, NotUsed> mapBatches(
            Workers workers, RowFunction<Rows, ? extends Map<String, ?>> function) {
        return collateWith(
                workers,
                "mapBatches",
                Step.<Row>identity(),
                chunk -> function.apply(chunk.rows()),
                Collation.INFERRED,
                Schema.empty());
    }

    /**
     * Replaces each batch by the columns that a function returns, as {@link Rows#of} takes them. If the number of rows
     * stays the same, row i keeps the origin of row i.
     *
     * <p><b>Emits</b>, <b>backpressures</b>, <b>completes</b> and <b>cancels</b> as {@link #map} does. <b>Fails
     * when</b> upstream does, the function throws, or its columns differ in length.
     */
    public static <T, R> Flow<Chunk<T>, Chunk<Row>, NotUsed> collateWith(
            Workers workers,
            String name,
            Step<T, R> before,
            RowFunction<Chunk<R>, ? extends Map<String, ?>> function,
            Collation collation,
            Schema earlier) {
        return Collating.apply(workers, name, before, function, new Collator(collation), earlier);
    }

    /**
     * Reads ahead of demand. Put {@code .async()} after it to have upstream work while downstream does.
     *
     * <p><b>Emits when</b> it holds a chunk. <b>Backpressures when</b> it holds {@code chunks} chunks or {@code bytes}
     * bytes. <b>Completes when</b> upstream has and it is empty. <b>Cancels when</b> downstream does. <b>Fails when</b>
     * upstream has and it is empty.
     */
    public static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> prefetch(int chunks, long bytes) {
        if (chunks < 1 || bytes < 1) {
            throw new IllegalArgumentException(
                    "prefetch must be at least 1 chunk and 1 byte, got " + chunks + " and " + bytes);
        }
        return Flow.fromGraph(new OrderedParallel<Chunk<T>, Chunk<T>>(
                        () -> chunk -> CompletableFuture.completedFuture(new Weighed<>(chunk, chunk.bytes())),
                        new OrderedParallel.Room(1, chunks, OptionalLong.of(bytes))))
                .named("prefetch");
    }

    /** Akka would shut the whole system down for some of the errors that a sampler can throw. */
    private static <V> V guard(Supplier<V> sampler) {
        try {
            return sampler.get();
        } catch (Throwable e) {
            throw new DataException("The sampler threw " + e, e);
        }
    }
}
