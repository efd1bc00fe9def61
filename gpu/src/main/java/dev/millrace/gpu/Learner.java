package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.Trainer;
import ai.djl.training.listener.TrainingListener;
import dev.millrace.gpu.internal.train.History;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes a model's steps: each over the rows that it can learn, with the others given to the loader's policy for bad records. */
final class Learner implements AutoCloseable {
    /** An unclipped gradient of this many times the largest so far stalls Adam for tens of thousands of steps, and wrecks SGD. */
    private static final double SPIKE = 1e6;

    private final TrainerSettings settings;
    private final Model model;
    final TrainingState state;
    private final Trainer trainer;
    private final boolean replaying;

    /** Null until the parameters have values. */
    private @Nullable Descent descent;

    private @Nullable Rows lastLearned;
    private long batchesInEpoch;
    /** In batches, for progress bars; 0 if it is not known. */
    private long epochLength;

    /** A replay tells no listener of its steps, and takes whatever gradients were taken the first time. */
    Learner(TrainerSettings settings, @Nullable Checkpoint from, boolean replaying) {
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
        trainer = new Trainer(model, settings.config());
    }

    NDManager manager() {
        return model.getNDManager();
    }

    /** Opens the batches of a run for {@link #step}. */
    DeviceBatches batchesOf(DataLoader loader, Run run) {
        epochLength = loader.length().isExact() ? loader.length().count() : 0;
        DeviceBatches batches = DeviceBatches.of(run, manager(), settings.options());
        batches.staging.watchesExtremes = !replaying;
        Shape[] shapes = state.inputShapes;
        for (int i = 0;
                shapes != null && i < Math.min(shapes.length, settings.inputs().size());
                i++) {
            batches.staging.shapes.note(settings.inputs().get(i), shapes[i]);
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
                scores.counters(),
                run.stats(),
                isLast);
    }

    void reportStep(Run run) {
        settings.listener().ifPresent(listener -> listener.accept(progress(run, false)));
    }

    TrainingProgress reportEnd(Run run) {
        TrainingProgress progress = progress(run, true);
        settings.listener().ifPresent(listener -> listener.accept(progress));
        return progress;
    }

    void endEpoch() {
        if (batchesInEpoch > 0) {
            batchesInEpoch = 0;
            trainer.notifyListeners(listener -> listener.onEpoch(trainer));
        }
    }

    /** Takes out the rows that have no form as arrays. The first that are left give the parameters their shapes. */
    void prepare(List<DeviceBatch> batches) {
        batches.forEach(DeviceBatch::screen);
        DeviceBatch first =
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
    boolean step(long number, List<DeviceBatch> all, Runnable settled) {
        while (all.stream().anyMatch(batch -> batch.size() > 0)) {
            List<DeviceBatch> batches = all.stream()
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
            }
            all.forEach(DeviceBatch::screen); // Copies what is left, outside the scope that would free it.
        }
        return false;
    }

    /** Returns null if it took rows out, and has to be tried again. */
    private Descent.@Nullable Gradients learn(long number, List<DeviceBatch> batches, Runnable settled) {
        Descent prepared = requireNonNull(descent);
        try (EngineTurn turn = new EngineTurn()) {
            Descent.Gradients gradients;
            try {
                gradients = prepared.prepare(number, batches, largestAllowed());
            } catch (Fault fault) {
                rejectCulprits(number, batches, fault);
                return null;
            }
            settled.run();
            try {
                prepared.update(gradients);
            } finally {
                state.optimizer.arrays().forEach(NDScope::unregister);
            }
            state.largestGradient = Arrays.stream(gradients.norms()).reduce(state.largestGradient, Math::max);
            List<Batch> hosts = batches.stream().map(DeviceBatch::host).toList();
            state.scores.add(hosts, gradients.scores(), settings.counters());
            if (lastLearned == null && settings.features() != null) {
                new History(model).learnsFrom(settings.features());
            }
            lastLearned = hosts.get(0).rows();
            return gradients;
        }
    }

    private double largestAllowed() {
        if (replaying) {
            return Double.MAX_VALUE;
        }
        return state.largestGradient == 0 || requireNonNull(descent).clips()
                ? Extremes.LARGEST
                : Math.min(Extremes.LARGEST, SPIKE * Math.max(1, state.largestGradient));
    }

    /** One batch at a time, since a row that only scoring has yet to meet may hide behind this fault. */
    private void rejectCulprits(long number, List<DeviceBatch> batches, Fault fault) {
        for (DeviceBatch batch : batches) {
            List<DataException> culprits = Culprits.in(
                    settings,
                    batch,
                    lastLearned,
                    number,
                    trial -> requireNonNull(descent)
                            .rehearse(number, trial, largestAllowed(), fault.stage != Fault.Stage.TRAINING));
            if (!culprits.isEmpty()) {
                culprits.forEach(batch::reject);
                return;
            }
        }
        throw fault.ofTheModel(number);
    }

    private void tellListeners(List<DeviceBatch> batches, List<NDList> predictions) {
        for (int i = 0; i < batches.size(); i++, batchesInEpoch++) {
            if (!replaying && !settings.config().getTrainingListeners().isEmpty()) {
                DeviceBatch batch = batches.get(i);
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
        try (trainer) {
            state.optimizer.clear();
        }
    }
}
