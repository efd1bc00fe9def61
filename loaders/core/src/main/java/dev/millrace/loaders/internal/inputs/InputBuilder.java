package dev.millrace.loaders.internal.inputs;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Placement;
import dev.millrace.loaders.internal.datasets.MixedDataset;
import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.IndexSet;
import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.KeptBatches;
import dev.millrace.sampling.internal.KeptIndices;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import dev.millrace.streams.internal.stages.Buckets;
import java.time.Duration;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The settings of order and batching as they are collected, and the check that they agree. */
public final class InputBuilder {
    private static final int DEFAULT_BATCH_SIZE = 32;
    private static final Placement ALONE = Placement.of(Topology.SINGLE, Stage.TRAIN);
    private static final int CACHED_AT_ONCE = 128;
    private static final Duration LIVE_MAX_WAIT = Duration.ofSeconds(1);

    final @Nullable Dataset<?> dataset;
    public final @Nullable StreamSource<?> source;

    public @Nullable Long seed;

    public Window window = Window.DEFAULT;

    public @Nullable Sampler sampler;

    public @Nullable IndexSet rows;

    public @Nullable BatchSampler batchSampler;

    public @Nullable Integer batchSize;

    public @Nullable LastBatch lastBatch;

    public @Nullable Buckets buckets;

    public @Nullable Duration maxWait;

    public boolean alreadySharded;

    /** Whether a step with state has made a stream of the dataset. */
    private boolean streamed;

    private boolean shufflesRows = true;

    public InputBuilder(@Nullable Dataset<?> dataset, @Nullable StreamSource<?> source) {
        this.dataset = dataset;
        this.source = source;
    }

    public static void refuse(boolean conflict, String message) {
        if (conflict) {
            throw new SettingsConflict(message);
        }
    }

    public Dataset<?> requireDataset(String setting) {
        refuse(
                dataset == null,
                setting + " needs a dataset, since a stream has no indices; use shuffle, filter and batchSize");
        return requireNonNull(dataset);
    }

    public void requireStream(String setting) {
        refuse(source == null && !streamed, setting + " is for streams, and this loader reads a dataset");
    }

    /** Makes a stream of a dataset. If {@code inOrder}, a shuffle mixes only what the steps make of its rows. */
    public void stream(boolean inOrder) {
        shufflesRows &= streamed || !inOrder;
        streamed = true;
    }

    private StreamSource<?> streamOf(@Nullable Long shuffle) {
        if (source != null) {
            return source;
        }
        refuse(
                batchSampler != null,
                "A batch sampler cannot batch what pack or windows make; use sampler and batchSize");
        return new DatasetStream(
                requireNonNull(dataset), order(dataset, shufflesRows ? shuffle : null), sampler != null);
    }

    public Input build() {
        int size = batchSize != null ? batchSize : DEFAULT_BATCH_SIZE;
        LastBatch last = lastBatch != null ? lastBatch : LastBatch.KEEP;
        boolean sized = batchSize != null || lastBatch != null;
        if (dataset == null || streamed) {
            StreamSource<?> stream = streamOf(seed);
            refuse(buckets != null && sized, "buckets set the size of each batch; leave out batchSize and lastBatch");
            Duration wait = maxWait == null && stream.isLive() ? LIVE_MAX_WAIT : maxWait;
            return new StreamedInput(
                    stream,
                    ALONE,
                    alreadySharded,
                    new GroupOperator(seed, window, size, last, buckets, wait, stream.isOrdered() && wait == null));
        }
        refuse(sampler != null && seed != null, "shuffle and sampler both set the order; keep one");

        if (batchSampler != null) {
            refuse(
                    sampler != null || seed != null || sized,
                    "batchSampler sets order and size itself; leave out shuffle, sampler, batchSize and lastBatch");
            return new IndexedInput(
                    dataset, rows == null ? batchSampler : KeptBatches.of(batchSampler, rows), true, true, null);
        }
        return new IndexedInput(
                dataset, BatchSampler.of(order(dataset, seed), size, last), false, sampler != null, null);
    }

    /** Returns the input that reads every row once, for a cache. */
    public Input inOrder() {
        refuse(
                sampler != null || batchSampler != null || buckets != null || dataset instanceof MixedDataset,
                "A cache has rows of its own, so choose their order after it");
        refuse(
                source != null && source.length().isUnbounded(),
                "An endless source cannot be cached; read it untilEnd()");
        return dataset != null && !streamed
                ? new IndexedInput(
                        dataset,
                        BatchSampler.of(
                                rows != null ? Sampler.subset(rows) : Sampler.sequential(dataset.size()),
                                CACHED_AT_ONCE),
                        false,
                        false,
                        null)
                : new StreamedInput(
                        streamOf(null),
                        ALONE,
                        false,
                        new GroupOperator(
                                null,
                                window,
                                CACHED_AT_ONCE,
                                LastBatch.KEEP,
                                null,
                                null,
                                source == null || source.isOrdered()));
    }

    /** Returns these settings of order and size for the cached rows. */
    public InputBuilder over(Dataset<?> cached) {
        refuse(alreadySharded, "A cache is shared between ranks as a dataset, so it must hold the rows of all");
        InputBuilder next = new InputBuilder(cached, null);
        next.seed = seed;
        next.batchSize = batchSize;
        next.lastBatch = lastBatch;
        return next;
    }

    private Sampler order(Dataset<?> all, @Nullable Long shuffle) {
        if (sampler != null) {
            return rows == null ? sampler : new KeptIndices(sampler, rows);
        }
        OptionalLong key = shuffle == null ? OptionalLong.empty() : OptionalLong.of(shuffle);
        return rows == null ? all.order(key) : MixedDataset.orderWithin(all, rows, key);
    }
}
