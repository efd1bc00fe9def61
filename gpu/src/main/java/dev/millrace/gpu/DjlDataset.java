package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;

import ai.djl.ndarray.NDManager;
import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.translate.TranslateException;
import ai.djl.util.Progress;
import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.gpu.internal.device.CopyPlan;
import dev.millrace.gpu.internal.device.DjlBatch;
import dev.millrace.gpu.internal.device.DjlRows;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.sampling.Length;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A loader as a DJL dataset, for {@code EasyTrain.fit} and its listeners. Each loop over it is the next epoch.
 *
 * <pre>{@code
 * EasyTrain.fit(trainer, 3, DjlDataset.of(loader).data("image").labels("label"), null);
 * }</pre>
 *
 * <p>The loader is opened on first use, and closed with this or with the trainer. As DJL expects, a batch is valid until
 * it is closed. Every setter changes this dataset and returns it.
 */
public final class DjlDataset implements ai.djl.training.dataset.Dataset, AutoCloseable {
    private final DataLoader loader;
    private List<String> data = List.of();
    private List<String> labels = List.of();
    private DeviceOptions options = DeviceOptions.DEFAULT;
    private long stepsInEpoch = Long.MAX_VALUE;

    private @Nullable DeviceBatches batches;
    private @Nullable NDManager manager;
    private @Nullable Iterator<DeviceBatch> unfinished;
    private long epochs;

    private DjlDataset(DataLoader loader) {
        this.loader = loader;
    }

    /** Starts describing a dataset. Name its arrays with {@link #data} and {@link #labels}. */
    public static DjlDataset of(DataLoader loader) {
        return new DjlDataset(loader);
    }

    /**
     * Goes the other way: prepares a DJL dataset, and returns its rows with its pipelines applied. The columns are {@code data}
     * and {@code label}, and then {@code data1}, {@code label1} and so on. Its own sampler is not used.
     */
    public static Dataset<Row> rowsOf(RandomAccessDataset dataset) throws IOException, TranslateException {
        dataset.prepare();
        return Dataset.inBulk(dataset.size(), new DjlRows(dataset));
    }

    /** Names the arrays that the model is given, in order. */
    public DjlDataset data(String... arrays) {
        data = List.of(arrays);
        return this;
    }

    /** Names the arrays that the loss is given, in order. */
    public DjlDataset labels(String... arrays) {
        labels = List.of(arrays);
        return this;
    }

    /** Says how columns become those arrays. */
    public DjlDataset options(DeviceOptions how) {
        options = how;
        return this;
    }

    /** Ends DJL's epoch after this many batches, and goes on from there in the next. An endless source has no other end. */
    public DjlDataset stepsInEpoch(long steps) {
        if (steps < 1) {
            throw new IllegalArgumentException("stepsInEpoch must be at least 1, got " + steps);
        }
        stepsInEpoch = steps;
        return this;
    }

    /** Returns the open run, for its statistics and state. */
    public Optional<Run> run() {
        return Optional.ofNullable(batches).map(DeviceBatches::run);
    }

    @Override
    public Iterable<ai.djl.training.dataset.Batch> getData(NDManager user) {
        if (data.isEmpty()) {
            throw new IllegalStateException("Name the arrays that the model takes with data(...)");
        }
        return () -> new Loop(open(user));
    }

    @Override
    public void prepare(@Nullable Progress progress) {}

    @Override
    public void close() {
        try (DeviceBatches open = batches) {
            batches = null;
            unfinished = null;
        }
    }

    private DeviceBatches open(NDManager user) {
        if (batches == null || !user.equals(manager)) {
            close();
            batches = DeviceBatches.of(
                    loader.open(epochs),
                    user,
                    CopyPlan.of(options).needing(Stream.concat(data.stream(), labels.stream())));
            manager = user;
        }
        return batches;
    }

    private final class Loop implements Iterator<ai.djl.training.dataset.Batch> {
        private final DeviceBatches from;
        private final long total;
        private Iterator<DeviceBatch> epoch;
        private boolean continued;
        private @Nullable DeviceBatch next;
        private @Nullable Batch last;
        private long steps;

        Loop(DeviceBatches from) {
            this.from = from;
            Length length = loader.length();
            total = length.isExact()
                    ? Math.min(length.count(), stepsInEpoch)
                    : stepsInEpoch == Long.MAX_VALUE ? 0 : stepsInEpoch;
            continued = unfinished != null;
            epoch = unfinished != null ? unfinished : nextEpoch();
            unfinished = null;
        }

        private Iterator<DeviceBatch> nextEpoch() {
            epochs++;
            return from.iterator();
        }

        @Override
        public boolean hasNext() {
            if (steps == stepsInEpoch) {
                if (last != null) {
                    from.run().acknowledge(last); // Without waiting for a batch that is not wanted yet.
                    unfinished = epoch;
                    last = null;
                }
                return false;
            }
            if (continued && !epoch.hasNext()) {
                epoch = nextEpoch();
            }
            continued = false;
            // DJL has no use for filler, since its ranks never wait for each other.
            while (next == null && epoch.hasNext()) {
                DeviceBatch batch = epoch.next();
                next = batch.host().isFiller() ? null : batch;
            }
            return next != null;
        }

        @Override
        public ai.djl.training.dataset.Batch next() {
            if (!hasNext()) {
                throw new NoSuchElementException("The epoch has ended");
            }
            DeviceBatch batch = requireNonNull(next).keep();
            next = null;
            last = batch.host();
            return new DjlBatch((BatchOnDevice) batch, data, labels, steps++, total);
        }
    }
}
