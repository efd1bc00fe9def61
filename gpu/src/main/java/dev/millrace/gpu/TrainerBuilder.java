package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;

import ai.djl.Model;
import ai.djl.training.TrainingConfig;
import dev.millrace.features.Drift;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.internal.device.CopyPlan;
import dev.millrace.gpu.internal.device.DeviceRun;
import dev.millrace.gpu.internal.models.Blocks;
import dev.millrace.gpu.internal.models.History;
import dev.millrace.gpu.internal.models.Networks;
import dev.millrace.gpu.internal.train.Learner;
import dev.millrace.gpu.internal.train.SavingSettings;
import dev.millrace.gpu.internal.train.TrainerSettings;
import dev.millrace.gpu.internal.train.TrainingLoop;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Journal;
import dev.millrace.loaders.internal.checkpoint.Mirror;
import dev.millrace.spi.CheckpointStore;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** The settings of an {@link OnlineTrainer}. Every setter changes this builder and returns it. */
public final class TrainerBuilder {
    private final Model model;
    private final TrainingConfig config;
    private List<String> inputs = List.of();
    private List<String> labels = List.of();
    private @Nullable String weights;
    private @Nullable Validation validation;
    private DeviceOptions options = DeviceOptions.DEFAULT;
    private int accumulate = 1;
    private long seed;
    private long everySteps = Long.MAX_VALUE;
    private Duration everyTime = Duration.ofMinutes(1);
    private Checkpoints.Retention retention = Checkpoints.Retention.DEFAULT;
    private int metricWindow = 100;
    private Function<Batch, Map<String, Long>> counters = batch -> Map.of();
    private @Nullable Consumer<TrainingProgress> listener;
    private boolean independentRanks;
    private @Nullable Features features;
    private @Nullable Path snapshot;
    private boolean snapshotWithCheckpoints;
    private @Nullable Gate gate;
    private @Nullable Function<Features, Model> architecture;
    private boolean deltas;
    private long largestCopy = -1;
    private final List<Consumer<TrainerStatus>> watchers = new ArrayList<>();
    private final List<Consumer<Drift>> driftListeners = new ArrayList<>();

    TrainerBuilder(Model model, TrainingConfig config) {
        this.model = model;
        this.config = config;
    }

    /** Names the columns that the model is given, in order. */
    public TrainerBuilder inputs(String... columns) {
        inputs = List.of(columns);
        return this;
    }

    /** Names the columns that the loss and the evaluators are given, in order. */
    public TrainerBuilder labels(String... columns) {
        labels = List.of(columns);
        return this;
    }

    /** Encodes the loader's raw rows by these features, which also name the inputs, the label and any weights. A model that has an {@link EmbeddingTable} gets them {@linkplain Features#withIds with ids}. */
    public TrainerBuilder features(Features fitted) {
        features = Blocks.hasTables(model.getBlock()) ? fitted.withIds() : fitted;
        inputs = features.inputs();
        weights = features.isWeighted() ? Features.WEIGHT : null;
        return labels(Features.LABEL);
    }

    /** Names the column that says how much each row counts, in the gradient and in the built-in metrics. With features, use {@link FeaturePlan#weightedBy}. */
    public TrainerBuilder weights(String column) {
        weights = column;
        return this;
    }

    /** Scores other rows now and then, to stop early and to end with the best weights. Checkpoints hold what it has found. */
    public TrainerBuilder validate(Validation how) {
        validation = how;
        return this;
    }

    /**
     * Writes a snapshot for {@link ServedModel} to this file at each checkpoint, in place of the one before. If the file holds another
     * model, opening the trainer is refused.
     */
    public TrainerBuilder snapshotTo(Path file) {
        requireFeatures("A snapshot holds the features too");
        snapshot = file;
        snapshotWithCheckpoints = false;
        return this;
    }

    /** Like {@link #snapshotTo}, for {@code model.zip} beside the checkpoints. In a store, {@link ServedModel#open(ConditionalStore)} finds it. */
    public TrainerBuilder snapshotWithCheckpoints() {
        requireFeatures("A snapshot holds the features too");
        snapshot = null;
        snapshotWithCheckpoints = true;
        return this;
    }

    /** Publishes a snapshot only if the gate has no objection. It is asked once 8 batches and 256 rows have come since the served one. */
    public TrainerBuilder gate(Gate check) {
        gate = check;
        return this;
    }

    /** Like {@link #gate(Gate)}, for a network of your own, into which the served weights are loaded. */
    public TrainerBuilder gate(Gate check, Function<Features, Model> network) {
        architecture = network;
        return gate(check);
    }

    /**
     * Saves and publishes only the rows of {@link EmbeddingTable}s that have changed, with all of them now and then. A checkpoint then needs
     * its bases beside it, and a snapshot's deltas are files of their own.
     */
    public TrainerBuilder deltas() {
        deltas = true;
        return this;
    }

    /** Sets the most native memory that the copy of a checkpoint may take. Training waits for a larger one. The default is an eighth of the machine's. */
    public TrainerBuilder checkpointMemory(long bytes) {
        if (bytes < 0) {
            throw new IllegalArgumentException("checkpointMemory must not be negative, got " + bytes);
        }
        largestCopy = bytes;
        return this;
    }

    /** Adds a listener that is called about once a second, on a thread of its own, and once more at the end. */
    public TrainerBuilder onStatus(Consumer<TrainerStatus> watcher) {
        watchers.add(watcher);
        return this;
    }

    /** Adds a listener that is called, on the training thread, when a column or the loss begins to drift. */
    public TrainerBuilder onDrift(Consumer<Drift> listener) {
        requireFeatures("Drift is measured on features");
        driftListeners.add(listener);
        return this;
    }

    private void requireFeatures(String reason) {
        if (features == null) {
            throw new IllegalStateException(reason + ", so set features(...) first");
        }
    }

    /** Says how columns become the arrays that {@link #inputs} and {@link #labels} name. */
    public TrainerBuilder options(DeviceOptions how) {
        options = how;
        return this;
    }

    /** Takes one step for this many batches, each one's loss weighted by its rows. They are all on the device at once. */
    public TrainerBuilder accumulate(int batches) {
        accumulate = (int) within("accumulate", batches, 4096);
        return this;
    }

    /** Seeds the initial weights and each step's randomness. The default is 0. */
    public TrainerBuilder seed(long seed) {
        this.seed = seed;
        return this;
    }

    /** Also saves whenever this many steps have been taken since the last checkpoint. */
    public TrainerBuilder checkpointEvery(long steps) {
        everySteps = within("checkpointEvery", steps, Long.MAX_VALUE);
        return this;
    }

    /** Saves this often, if the position has moved since the last checkpoint. The default is a minute. */
    public TrainerBuilder checkpointEvery(Duration time) {
        within("checkpointEvery, in milliseconds,", time.toMillis(), Long.MAX_VALUE);
        everyTime = time;
        return this;
    }

    /** Sets how many checkpoints are kept. The default is the latest three. */
    public TrainerBuilder retention(Checkpoints.Retention retention) {
        this.retention = retention;
        return this;
    }

    /** Sets how many steps the recent metrics cover. The default is 100. */
    public TrainerBuilder metricWindow(int steps) {
        metricWindow = (int) within("metricWindow", steps, 100_000);
        return this;
    }

    /** Adds up what this returns for each batch, by name, and saves the sums with the weights. */
    public TrainerBuilder counters(Function<Batch, Map<String, Long>> ofBatch) {
        counters = ofBatch;
        return this;
    }

    /** Calls this after each step and once more at the end, on the training thread. */
    public TrainerBuilder onStep(Consumer<TrainingProgress> listener) {
        this.listener = listener;
        return this;
    }

    /** Accepts a loader for one of several ranks, each of which then trains a model of its own. */
    public TrainerBuilder independentRanks() {
        independentRanks = true;
        return this;
    }

    /**
     * Trains for this many more epochs, with no checkpoints and a new optimizer state. The model remembers how many it has had, so each
     * call goes on with the loader's next epoch, in a new order.
     */
    public TrainingProgress fit(DataLoader loader, long epochs) {
        if (gate != null || snapshotWithCheckpoints) {
            throw new IllegalStateException(
                    "fit has no checkpoints, and so no gate and no snapshot beside them; use open(...)");
        }
        TrainerSettings settings = settings();
        settings.checkRanks(loader);
        History history = new History(model);
        try (Learner learner = new Learner(settings, null, false);
                DeviceRun batches =
                        learner.batchesOf(loader, settings.encoded(loader).open(history.epochs()))) {
            for (long epoch = 0; epoch < epochs; epoch++) {
                learner.validateBefore(epoch);
                if (learner.hasLostPatience()) {
                    break;
                }
                history.countEpoch();
                TrainingLoop.of(accumulate, () -> false, gathered -> {
                            learner.prepare(gathered);
                            boolean stepped = learner.step(history.steps() + 1, gathered, history::countStep);
                            learner.validateAfterStep();
                            return stepped;
                        })
                        .epoch(learner, batches);
                learner.endEpoch();
            }
            learner.validateAtEnd();
            learner.restoreBest();
            if (learner.state.scores.steps() > 0 && snapshot != null) {
                learner.state.checkFinite();
                learner.writeSnapshot(snapshot);
            }
            return learner.reportEnd(batches.run());
        }
    }

    /** Locks the folder, and restores the model from its latest checkpoint if it has one. */
    public OnlineTrainer open(Path folder) {
        return OnlineTrainer.open(settings(), Checkpoints.open(folder, retention));
    }

    /** Like {@link #open(Path)}, with the checkpoints in a store; see {@link Checkpoints#open(CheckpointStore)}. */
    public OnlineTrainer open(CheckpointStore store) {
        return OnlineTrainer.open(settings(), Checkpoints.open(store, retention));
    }

    /** Like {@link #open(Path)}, with checkpoints that are open, as after {@link Checkpoints#standBy}. They keep their own retention, and the trainer closes them. */
    public OnlineTrainer open(Checkpoints checkpoints) {
        try {
            return OnlineTrainer.open(settings(), checkpoints);
        } catch (RuntimeException e) {
            checkpoints.close();
            throw e;
        }
    }

    /**
     * Restores the model from any checkpoint, and takes the journal's steps up to {@code lastStep} again. On a CPU that gives the
     * weights of that step bit for bit. The folder is neither locked nor changed.
     */
    public TrainingProgress replay(DataLoader loader, Checkpoint from, long lastStep) {
        Journal journal = Journal.in(requireNonNull(from.file().toAbsolutePath().getParent()));
        try (Learner learner = new Learner(settings(null), from, true);
                DeviceRun batches =
                        learner.batchesOf(loader, journal.replay(settings().encoded(loader), from, lastStep))) {
            AtomicLong number = new AtomicLong(from.step());
            var sizes = StreamSupport.stream(
                            journal.steps(from.step() + 1, lastStep).spliterator(), false)
                    .mapToInt(step -> step.batches().size());
            new TrainingLoop(sizes.iterator(), () -> false, gathered -> {
                        learner.prepare(gathered);
                        learner.step(number.incrementAndGet(), gathered, () -> {});
                        return false;
                    })
                    .epoch(learner, batches);
            return learner.reportEnd(batches.run());
        }
    }

    private TrainerSettings settings() {
        return settings(validation);
    }

    private TrainerSettings settings(@Nullable Validation validating) {
        if (inputs.isEmpty()) {
            throw new IllegalStateException("Name the columns that the model takes with inputs(...)");
        }
        if (weights != null && inputs.contains(weights)) {
            throw new IllegalStateException("\"" + weights + "\" holds the weights, and cannot be an input too");
        }
        if (features != null && weights != null && !(features.isWeighted() && weights.equals(Features.WEIGHT))) {
            throw new IllegalStateException("With features, name the weights by FeaturePlan.weightedBy");
        }
        return new TrainerSettings(
                model,
                config,
                inputs,
                labels,
                weights,
                CopyPlan.of(options)
                        .needing(Stream.concat(
                                Stream.concat(inputs.stream(), labels.stream()), Stream.ofNullable(weights))),
                accumulate,
                seed,
                saving(),
                metricWindow,
                counters,
                Optional.ofNullable(listener),
                independentRanks,
                features,
                List.copyOf(watchers),
                List.copyOf(driftListeners),
                validating);
    }

    private SavingSettings saving() {
        Path file = snapshot;
        if (gate != null && file == null && !snapshotWithCheckpoints) {
            throw new IllegalStateException("A gate needs snapshots; set snapshotTo(...) or snapshotWithCheckpoints()");
        }
        if (gate != null && validation != null && validation.keepsBest()) {
            throw new IllegalStateException(
                    "A gate judges the latest weights, so the validation must be keepingLatest()");
        }
        if (gate != null && architecture == null && !Networks.canBeNamed(model)) {
            throw new IllegalStateException(
                    "A gate loads the served model, so give it the function that builds your network");
        }
        return new SavingSettings(
                everySteps,
                everyTime,
                largestCopy >= 0 ? largestCopy : SavingSettings.usualLargestCopy(),
                deltas,
                file != null
                        ? folder -> file
                        : snapshotWithCheckpoints ? folder -> folder.resolve(Mirror.SNAPSHOT) : null,
                gate,
                architecture);
    }

    private static long within(String setting, long value, long max) {
        if (value < 1 || value > max) {
            throw new IllegalArgumentException(setting + " must be at least 1"
                    + (max == Long.MAX_VALUE ? "" : " and at most " + max) + ", got " + value);
        }
        return value;
    }
}
