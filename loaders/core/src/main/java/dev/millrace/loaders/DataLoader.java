package dev.millrace.loaders;

import static java.util.Objects.requireNonNull;

import dev.millrace.Internal;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.loaders.internal.inputs.IndexedInput;
import dev.millrace.loaders.internal.inputs.InputBuilder;
import dev.millrace.loaders.internal.inputs.Reweighting;
import dev.millrace.loaders.internal.plan.Blueprint;
import dev.millrace.loaders.internal.plan.Plan;
import dev.millrace.loaders.internal.plan.Resume;
import dev.millrace.loaders.internal.run.Fitting;
import dev.millrace.loaders.internal.run.OpenRun;
import dev.millrace.loaders.internal.run.Positions;
import dev.millrace.loaders.internal.state.SavedState;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Length;
import dev.millrace.streams.StreamSource;
import java.util.List;
import java.util.Optional;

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
    private final Blueprint blueprint;

    protected DataLoader(LoaderBuilder<?> builder) {
        this(builder.plan());
    }

    /**
     * Wraps a finished plan.
     *
     * @hidden
     */
    @Internal
    public DataLoader(Plan plan) {
        blueprint = new Blueprint(plan);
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
        return new OpenRun(ownPlan(), Positions.Start.atEpoch(epoch));
    }

    /**
     * Returns a run whose first loop gives the rest of the state's epoch.
     *
     * @throws IllegalArgumentException naming the difference, if the state is from other data, settings or ranks, or is from the middle of an epoch with a {@link LoaderBuilder#mapSerially} step
     */
    public final Run open(LoaderState state) {
        return open(List.of(state));
    }

    /** Like {@link #open(LoaderState)}, at any world size. It takes the state of every earlier rank, from one step. */
    public final Run open(List<LoaderState> states) {
        Reweighting from =
                Reweighting.of(ownPlan(), states.stream().map(SavedState::of).toList());
        return new OpenRun(from.plan(), identity -> Resume.from(from.states(), from.plan(), identity.get()));
    }

    /** Returns the number of batches in this rank's epoch. It is unknown after a step that can drop or add rows. */
    public final Length length() {
        return ownPlan().length();
    }

    /**
     * Fits features on this loader's rows, and commits none of them. It reads one epoch. Of a live source, it reads the first 10,000
     * rows, or what comes within five seconds of the first.
     */
    public final Features fit(FeaturePlan plan) {
        return ownPlan().input().isLive()
                ? Fitting.fit(ownPlan(), plan, Fitting.WARM_UP_ROWS, Fitting.WARM_UP_TIME)
                : Fitting.fit(ownPlan(), plan, Long.MAX_VALUE, null);
    }

    /** Like {@link #fit(FeaturePlan)}, on just the first rows, however long they take to come. */
    public final Features fit(FeaturePlan plan, long warmUpRows) {
        if (warmUpRows < 1) {
            throw new IllegalArgumentException("The warm-up must have at least 1 row, got " + warmUpRows);
        }
        return Fitting.fit(ownPlan(), plan, warmUpRows, null);
    }

    /**
     * Returns a loader whose batches are numbers for a model: the columns {@code features} and {@code label}, and one for each column of
     * ids or codes. Use it in a training loop of your own. A {@code TableModel} takes the raw loader.
     */
    public final DataLoader encodedBy(Features features) {
        return blueprint.changed(plan -> plan.encoding(features));
    }

    /** A stage's name, as {@link LoaderStats#busy} has it, and its settings in words. */
    public record StageInfo(String name, String detail) {}

    /** Returns the stages in order. */
    public final List<StageInfo> stages() {
        return ownPlan().describe();
    }

    /** Returns the rank and the stage that {@link Loaders#forRank} has given this loader. */
    public final Placement placement() {
        return ownPlan().input().placement();
    }

    /** Returns the batch sampler that is in use, or nothing for a stream. */
    public final Optional<BatchSampler> batchSamplerInUse() {
        return ownPlan().input() instanceof IndexedInput input ? Optional.of(input.batchSampler()) : Optional.empty();
    }

    /**
     * Returns the plan, and what the loader was built from.
     *
     * @hidden
     */
    @Internal
    public final Blueprint blueprint() {
        return blueprint;
    }

    private Plan ownPlan() {
        return Blueprint.planOf(this);
    }
}
