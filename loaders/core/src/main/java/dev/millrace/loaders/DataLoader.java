package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import dev.millrace.Internal;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Length;
import dev.millrace.streams.StreamSource;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An immutable description of how data becomes batches.
 *
 * <pre>{@code
 * var loader = DataLoader.from(dataset).shuffle(42).batchSize(256).build();
 * try (Run run = loader.open()) {
 *     for (Batch batch : run) {
 *         train(batch);
 *     }
 * }
 * }</pre>
 *
 * <p>To make a loader class of your own, extend this one and pass a builder to {@code super}. {@link Loaders#forRank} gives
 * a rank an instance of that same class.
 */
public class DataLoader {
    // These change only while Init or Loaders is making the object, before anybody else has it.
    volatile Settings settings;
    volatile @Nullable InitRecord init;
    private volatile @Nullable DataLoader original;

    protected DataLoader(LoaderBuilder<?> builder) {
        this(builder.settings());
    }

    DataLoader(Settings settings) {
        this.settings = settings;
    }

    /** Starts describing a loader over indexed rows. */
    public static <T> LoaderBuilder<T> from(Dataset<T> dataset) {
        return new LoaderBuilder<>(new InputBuilder(requireNonNull(dataset), null));
    }

    /** Starts describing a loader over a stream. */
    public static <T> LoaderBuilder<T> from(StreamSource<T> source) {
        return new LoaderBuilder<>(new InputBuilder(null, requireNonNull(source)));
    }

    /** Connects to the source and returns a run whose first loop is epoch 0. */
    public final Run open() {
        return open(0);
    }

    /** Returns a run whose first loop is this epoch. */
    public final Run open(long epoch) {
        if (epoch < 0) {
            throw new IllegalArgumentException("epoch must not be negative, got " + epoch);
        }
        return new Run(settings, identity -> new Progress(Cursor.startOf(epoch, List.of()), null));
    }

    /**
     * Returns a run whose first loop gives the rest of the state's epoch.
     *
     * @throws IllegalArgumentException naming the difference, if the state is from other data, settings or ranks
     */
    public final Run open(LoaderState state) {
        return open(List.of(state));
    }

    /** Like {@link #open(LoaderState)}, at any world size. It takes the state of every earlier rank, from one step. */
    public final Run open(List<LoaderState> states) {
        return new Run(settings, identity -> Resume.from(states, settings, identity.get()));
    }

    /** Returns the number of batches in this rank's epoch. It is unknown after a step that can drop or add rows. */
    public final Length length() {
        Length length = settings.input().length();
        return length.isExact() && length.count() > 0 && settings.transforms().changesRowCount()
                ? Length.UNKNOWN
                : length;
    }

    /**
     * Fits features on this loader's rows, and commits none of them. It reads one epoch. Of a live source, it reads the first 10,000
     * rows, or what comes within five seconds of the first.
     */
    public final Features fit(FeaturePlan plan) {
        return settings.input() instanceof Input.Streamed stream
                        && stream.source().isLive()
                ? Fitting.fit(settings, plan, Fitting.WARM_UP_ROWS, Fitting.WARM_UP_TIME)
                : Fitting.fit(settings, plan, Long.MAX_VALUE, null);
    }

    /** Like {@link #fit(FeaturePlan)}, on just the first rows, however long they take to come. */
    public final Features fit(FeaturePlan plan, long warmUpRows) {
        if (warmUpRows < 1) {
            throw new IllegalArgumentException("The warm-up must have at least 1 row, got " + warmUpRows);
        }
        return Fitting.fit(settings, plan, warmUpRows, null);
    }

    /** Returns a plain loader whose batches are what {@link Features#encode} makes of this one's. Checkpoints hold the features. */
    public final DataLoader encodedBy(Features features) {
        return changed(all -> all.with(all.transforms().encoding(features)));
    }

    /** Returns a plain loader whose steps run on these workers. {@code Node.offload} in {@code millrace-cluster} calls it. */
    @Internal
    public final DataLoader onWorkers(RemoteWorkers workers) {
        return changed(all -> all.with(workers));
    }

    private DataLoader changed(UnaryOperator<Settings> change) {
        DataLoader copy = new DataLoader(change.apply(settings));
        DataLoader from = original;
        return from == null ? copy : copy.place(from.changed(change), settings.input());
    }

    /** A stage's name, as {@link LoaderStats#busy} has it, and its settings in words. */
    public record StageInfo(String name, String detail) {}

    /** Returns the stages in order. */
    public final List<StageInfo> stages() {
        return Outline.of(settings);
    }

    /** Whether each opening gives the same batches, as long as the data and the steps' results stay the same. */
    @Internal
    public final boolean isRepeatable() {
        return !(settings.input() instanceof Input.Streamed stream) || stream.isRepeatable();
    }

    public final Placement placement() {
        return settings.input().placement();
    }

    /** Returns the batch sampler that is in use, or nothing for a stream. */
    public final Optional<BatchSampler> batchSamplerInUse() {
        return settings.input() instanceof Input.Indexed input ? Optional.of(input.batchSampler()) : Optional.empty();
    }

    /** Returns the loader that this one was rebuilt from, or itself. */
    final DataLoader original() {
        DataLoader from = original;
        return from != null ? from : this;
    }

    final DataLoader place(DataLoader from, Input input) {
        original = from;
        settings = settings.with(input);
        return this;
    }
}
