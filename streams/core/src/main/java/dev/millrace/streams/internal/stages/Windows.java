package dev.millrace.streams.internal.stages;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.storage.Weigher;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Shuffle;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.RowSteps;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The stage that collects each window of a stream and orders it. */
public final class Windows {
    private Windows() {}

    /** Without a helper, the stream's own thread sorts. */
    public static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> shuffled(Shuffle shuffle, @Nullable Executor helper) {
        return Windows.<T>of(shuffle, null, helper).named("shuffle");
    }

    public static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> inBuckets(
            Shuffle shuffle, Buckets buckets, @Nullable Executor helper) {
        return Flow.<Chunk<T>>create()
                .map(chunk -> RowSteps.screen(chunk, row -> buckets.lengthOf(chunk, row)))
                .via(Windows.<T>of(shuffle, buckets::cut, helper))
                .named("buckets");
    }

    /** It emits what {@code cut} makes of each window, or else its rows. */
    private static <T> Flow<Chunk<T>, Chunk<T>, NotUsed> of(
            Shuffle shuffle, @Nullable Function<Chunk<T>, List<Chunk<T>>> cut, @Nullable Executor helper) {
        Long seed = shuffle.seed();
        return Flow.<Chunk<T>>create()
                .map(Windows::withinLimits)
                .via(new Regroup<T>(
                        shuffle.window(),
                        shuffle.windowLeft(),
                        LastBatch.KEEP,
                        shuffle.maxWait(),
                        cut,
                        group -> {
                            Chunk<T> ordered = seed == null
                                    ? group
                                    : group.select(WindowOrder.of(group.origins(), Seeds.mix(seed, shuffle.epoch())));
                            return ordered.with(ordered.trail().withWindowLeft(0));
                        },
                        helper));
    }

    /** A window weighs its rows, which it cannot do for one that is past the limits. */
    private static <T> Chunk<T> withinLimits(Chunk<T> chunk) {
        Weigher weigher = new Weigher();
        return chunk.values() instanceof Rows
                ? chunk
                : RowSteps.screen(chunk, row -> Chunks.weigh(chunk, row, weigher));
    }
}
