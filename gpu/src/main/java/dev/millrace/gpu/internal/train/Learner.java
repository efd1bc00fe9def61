package dev.millrace.gpu.internal.train;

import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.Trainer;
import ai.djl.training.listener.TrainingListener;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.gpu.internal.device.DeviceRun;
import dev.millrace.gpu.internal.device.DjlBatch;
import dev.millrace.gpu.internal.device.Extremes;
import dev.millrace.gpu.internal.models.History;
import dev.millrace.gpu.internal.models.Snapshots;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.ObjDoubleConsumer;
import org.jspecify.annotations.Nullable;

/** Takes a model's steps: each over the rows that it can learn, with the others given to the loader's policy for bad records. */
public final class Learner implements AutoCloseable {
    private final TrainerSettings settings;
    private final Model model;
    public final TrainingState state;
    private final Trainer trainer;
    private final boolean replaying;

    /** Null until the parameters have values. */
    private @Nullable Descent descent;

    private final Blame blame;
    final EngineThreads threads = new EngineThreads();
    private @Nullable ObjDoubleConsumer<Rows> scored;
    private long batchesInEpoch;
    /** In batches, for progress bars; 0 if it is not known. */
    private long epochLength;

    /** A replay tells no listener of its steps, and takes whatever gradients were taken the first time. */
    public Learner(TrainerSettings settings, @Nullable Checkpoint from, boolean replaying) {
        this.settings = settings;
        this.replaying = replaying;
        model = settings.model();
        Device[] devices = settings.config().getDevices();
        if (devices.length != 1 || !devices[0].equals(manager().getDevice())) {
            throw new IllegalArgumentException(
                    "The training config must have one device, the model's %s, got %s; set it with optDevices"
                            .formatted(manager().getDevice(), Arrays.toString(devices)));
        }
        // Not through model.newTrainer, which unfreezes every layer of a model that was loaded.
        settings.config().getInitializers().stream()
                .filter(pair -> pair.getKey() != null && pair.getValue() != null)
                .forEach(pair -> model.getBlock().setInitializer(pair.getKey(), pair.getValue()));
        state = new TrainingState(settings, from);
        blame = new Blame(state);
        trainer = new Trainer(model, settings.config());
    }

    NDManager manager() {
        return model.getNDManager();
    }

    /** Opens the batches of a run for {@link #step}. */
    public DeviceRun batchesOf(DataLoader loader, Run run) {
        epochLength = loader.length().isExact() ? loader.length().count() : 0;
        DeviceRun batches = DeviceRun.of(run, manager(), settings.options());
        batches.preparer.watchesExtremes = !replaying;
        Shape[] shapes = state.inputShapes;
        for (int i = 0;
                shapes != null && i < Math.min(shapes.length, settings.inputs().size());
                i++) {
            batches.preparer.shapes.note(settings.inputs().get(i), shapes[i]);
        }
        return batches;
    }

    /** Returns where training stands. */
    private TrainingProgress progress(Run run, boolean isLast) {
        var scores = state.scores;
        return new TrainingProgress(
                scores.steps(),
                scores.rows(),
                scores.running(),
                scores.firstPass(),
                scores.recent(),
                state.validator.latest(),
                state.validator.best(),
                scores.counters(),
                run.stats(),
                isLast);
    }

    public void reportStep(Run run) {
        settings.listener().ifPresent(listener -> listener.accept(progress(run, false)));
    }

    public TrainingProgress reportEnd(Run run) {
        TrainingProgress progress = progress(run, true);
        settings.listener().ifPresent(listener -> listener.accept(progress));
        return progress;
    }

    public void resumeOn(boolean mayGrow) {
        state.validator.resumeOn(mayGrow);
    }

    public void validateAfterStep() {
        state.validator.afterStep(state.scores.steps());
    }

    public void validateBefore(long epoch) {
        state.validator.beforeEpoch(epoch, state.scores.steps());
    }

    public void validateAtEnd() {
        state.validator.validate(state.scores.steps());
    }

    public boolean hasLostPatience() {
        return state.validator.hasLostPatience();
    }

    /** Gives the model the weights that validated best, and returns whether those are others. It must then be saved no more. */
    public boolean restoreBest() {
        return state.validator.restoreBest(state.scores.steps());
    }

    /** Call it only for a model that has been trained: an untrained one is never served. */
    public void writeSnapshot(Path file) {
        Snapshots.write(file, requireNonNull(settings.features()), model, out -> state.writeServed(out, null));
    }

    /** Is told of each batch's new rows, and their loss before they were learned. */
    public void onScored(ObjDoubleConsumer<Rows> listener) {
        scored = listener;
    }

    public void endEpoch() {
        if (batchesInEpoch > 0) {
            batchesInEpoch = 0;
            trainer.notifyListeners(listener -> listener.onEpoch(trainer));
        }
    }

    /** Takes out the rows that have no form as arrays. The first that are left give the parameters their shapes. */
    public void prepare(List<BatchOnDevice> batches) {
        batches.forEach(BatchOnDevice::screen);
        BatchOnDevice first =
                batches.stream().filter(batch -> batch.size() > 0).findFirst().orElse(null);
        if (descent == null && first != null) {
            Shape[] shapes = first.get(settings.inputs()).getShapes();
            try (EngineTurn turn = new EngineTurn()) {
                EngineTurn.seed(settings, 0);
                trainer.initialize(shapes);
            }
            state.inputShapes = state.inputShapes != null ? state.inputShapes : shapes;
            descent = new Descent(settings, trainer, state.scores);
        }
    }

    /**
     * Scores {@linkplain #prepare prepared} batches, then learns them in one step of the optimizer. Filler counts for nothing.
     *
     * @param number seeds the step
     * @param settled is called once the step's rows are final, before the model changes
     * @return false if every row was bad, so that there was no step
     */
    public boolean step(long number, List<BatchOnDevice> all, Runnable settled) {
        while (all.stream().anyMatch(batch -> batch.size() > 0)) {
            List<BatchOnDevice> batches = all.stream()
                    .filter(batch -> batch.size() > 0 && !batch.host().isFiller())
                    .toList();
            if (batches.isEmpty()) {
                settled.run();
                state.scores.add(List.of(), List.of(), settings.counters());
                return true;
            }
            // Results that join the model's own manager would otherwise pile up there.
            try (NDScope temporaries = new NDScope()) {
                Descent.Gradients learned = learn(number, batches, settled);
                if (learned != null) {
                    tellListeners(batches, learned.predictions());
                    return true;
                }
            } catch (EngineException e) {
                throw Fault.explained(e, number);
            }
            all.forEach(BatchOnDevice::screen); // Copies what is left, outside the scope that would free it.
        }
        return false;
    }

    /** Returns null if it has to be tried again, as when it took rows out. */
    private Descent.@Nullable Gradients learn(long number, List<BatchOnDevice> batches, Runnable settled) {
        Descent prepared = requireNonNull(descent);
        threads.fit(prepared.workIn(batches.get(0)));
        try (EngineTurn turn = new EngineTurn()) {
            Descent.Gradients gradients;
            try {
                gradients = prepared.prepare(number, batches, largestAllowed());
            } catch (Fault fault) {
                if (!state.gradients.isKnown() && fault.gradient < Extremes.LARGEST) {
                    // There is no earlier step to tell a spike from data on a large scale, but the batch's other rows
                    // can.
                    state.gradients.note(trials(number, batches.get(0), fault).usualGradient());
                } else {
                    rejectCulprits(number, batches, fault);
                }
                return null;
            }
            settled.run();
            try {
                prepared.update(gradients);
            } finally {
                state.optimizer.arrays().forEach(NDScope::unregister);
            }
            state.gradients.note(Arrays.stream(gradients.norms()).reduce(0, Math::max));
            List<Batch> hosts = batches.stream().map(BatchOnDevice::host).toList();
            state.scores.add(hosts, gradients.scores(), settings.counters());
            if (!blame.hasLearned() && settings.features() != null) {
                new History(model).learnsFrom(settings.features());
            }
            blame.learned(hosts.get(0).rows());
            for (int i = 0; scored != null && i < hosts.size(); i++) {
                double loss = gradients.scores().get(i).loss();
                if (Double.isFinite(loss)) {
                    scored.accept(NewRows.in(hosts.get(i).rows()), loss);
                }
            }
            return gradients;
        }
    }

    private double largestAllowed() {
        if (replaying) {
            return Double.MAX_VALUE;
        }
        Descent prepared = requireNonNull(descent);
        // Trials would change a module's own statistics, so its first step is taken as it comes.
        return prepared.clips() || (prepared.hasModule && !state.gradients.isKnown())
                ? Extremes.LARGEST
                : Math.min(Extremes.LARGEST, state.gradients.tolerable());
    }

    /** One batch at a time, since a row that only scoring has yet to meet may hide behind this fault. */
    private void rejectCulprits(long number, List<BatchOnDevice> batches, Fault fault) {
        for (BatchOnDevice batch : batches) {
            List<DataException> culprits = blame.badRows(trials(number, batch, fault));
            if (!culprits.isEmpty()) {
                culprits.forEach(batch::reject);
                return;
            }
        }
        throw fault.ofTheModel(number);
    }

    private Culprits trials(long number, BatchOnDevice batch, Fault fault) {
        return new Culprits(
                settings,
                batch,
                number,
                (rows, largest) -> requireNonNull(descent)
                        .rehearse(
                                number,
                                rows,
                                Math.min(largest, largestAllowed()),
                                fault.stage != Fault.Stage.TRAINING));
    }

    private void tellListeners(List<BatchOnDevice> batches, List<NDList> predictions) {
        for (int i = 0; i < batches.size(); i++, batchesInEpoch++) {
            if (!replaying && !settings.config().getTrainingListeners().isEmpty()) {
                BatchOnDevice batch = batches.get(i);
                Device device = manager().getDevice();
                var data = new TrainingListener.BatchData(
                        new DjlBatch(batch, settings.inputs(), settings.labels(), batchesInEpoch, epochLength),
                        Map.of(device, batch.get(settings.labels())),
                        Map.of(device, predictions.get(i)));
                trainer.notifyListeners(listener -> listener.onTrainingBatch(trainer, data));
            }
        }
    }

    @Override
    public void close() {
        try (trainer;
                Validator validator = state.validator) {
            state.optimizer.clear();
        }
    }
}
