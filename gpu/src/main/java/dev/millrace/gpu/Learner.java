package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.DataType;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.evaluator.Evaluator;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Run;
import dev.millrace.sampling.Seeds;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A model with its optimizer and scores: takes steps, and goes into and comes out of checkpoints. */
final class Learner implements AutoCloseable {
    private static final String ACCUMULATOR = "millrace";

    private final TrainerSettings settings;
    private final Model model;
    private final OptimizerState optimizer;
    private final Scores scores;
    private final Trainer trainer;
    private boolean initialized;
    private boolean prepared;

    Learner(TrainerSettings settings, @Nullable Checkpoint from) {
        this.settings = settings;
        model = settings.model();
        Device[] devices = settings.config().getDevices();
        if (devices.length != 1 || !devices[0].equals(manager().getDevice())) {
            throw new IllegalArgumentException(
                    "The training config must have one device, the model's %s, got %s; set it with optDevices"
                            .formatted(manager().getDevice(), Arrays.toString(devices)));
        }
        optimizer = new OptimizerState(settings.config().getOptimizer(), model);
        scores = new Scores(settings.metricWindow());
        if (from != null) {
            // Before the trainer exists, since it keeps the arrays that the parameters have when it first sees them.
            from.read("weights", in -> Weights.read(model, in));
            from.read("optimizer", optimizer::read);
            from.read("scores", scores::read);
            initialized = true;
        }
        trainer = model.newTrainer(settings.config());
        settings.config().getEvaluators().forEach(evaluator -> evaluator.addAccumulator(ACCUMULATOR));
    }

    NDManager manager() {
        return model.getNDManager();
    }

    boolean isInitialized() {
        return initialized;
    }

    long steps() {
        return scores.steps;
    }

    Map<String, Long> counters() {
        return Map.copyOf(scores.counters);
    }

    /** Tells the listener where training stands, and returns that. */
    TrainingProgress report(Run run, boolean isLast) {
        TrainingProgress progress = scores.progress(run.stats(), isLast);
        settings.listener().ifPresent(listener -> listener.accept(progress));
        return progress;
    }

    /** An untrained model is never served. */
    void snapshot() {
        if (settings.snapshot() != null && steps() > 0) {
            Snapshots.write(settings.snapshot(), requireNonNull(settings.features()), model);
        }
    }

    /** Gives the parameters that have no values yet their shapes from a first batch. */
    void initialize(DeviceBatch first) {
        if (!prepared) {
            seed(0);
            trainer.initialize(first.get(settings.inputs()).getShapes());
            initialized = true;
            prepared = true;
        }
    }

    /** Scores the batches, then learns them in one step of the optimizer. Filler counts for nothing. */
    void step(long number, List<DeviceBatch> all) {
        List<DeviceBatch> batches =
                all.stream().filter(batch -> !batch.host().isFiller()).toList();
        // Results that join the model's own manager would otherwise pile up there.
        try (NDScope temporaries = new NDScope()) {
            Scores.Sums sums = batches.stream().map(this::score).reduce(Scores.Sums.NONE, Scores.Sums::plus);
            seed(number);
            try (GradientCollector gradients = trainer.newGradientCollector()) {
                for (DeviceBatch batch : batches) {
                    NDList labels = batch.get(settings.labels());
                    NDArray loss =
                            trainer.getLoss().evaluate(labels, trainer.forward(batch.get(settings.inputs()), labels));
                    if (!Double.isFinite(mean(loss))) {
                        throw new IllegalStateException(
                                "The loss is %s at step %d, which was not learned. Journal.in(folder).batches(loader, %d) returns its rows, until training is started again"
                                        .formatted(mean(loss), number, number));
                    }
                    gradients.backward(batches.size() == 1 ? loss : loss.mul((double) batch.size() / sums.rows()));
                }
            }
            if (!batches.isEmpty()) {
                trainer.step();
                optimizer.arrays().forEach(NDScope::unregister);
            }
            scores.add(
                    sums,
                    batches.stream()
                            .map(batch -> settings.counters().apply(batch.host()))
                            .toList());
        }
    }

    Map<String, Checkpoint.PartWriter> parts() {
        return Map.of(
                "weights", model.getBlock()::saveParameters, "optimizer", optimizer::write, "scores", scores::write);
    }

    private Scores.Sums score(DeviceBatch batch) {
        NDList labels = batch.get(settings.labels());
        NDList predictions = trainer.evaluate(batch.get(settings.inputs()));
        Map<String, Double> sums =
                new TreeMap<>(Map.of("loss", mean(trainer.getLoss().evaluate(labels, predictions)) * batch.size()));
        for (Evaluator evaluator : settings.config().getEvaluators()) {
            evaluator.resetAccumulator(ACCUMULATOR);
            evaluator.updateAccumulator(ACCUMULATOR, labels, predictions);
            sums.put(evaluator.getName(), (double) evaluator.getAccumulator(ACCUMULATOR) * batch.size());
        }
        return new Scores.Sums(batch.size(), sums);
    }

    private static double mean(NDArray loss) {
        return loss.toType(DataType.FLOAT64, false).mean().getDouble();
    }

    /** The torch generator can be seeded but not saved. */
    private void seed(long step) {
        manager().getEngine().setRandomSeed((int) Seeds.mix(settings.seed(), step) & Integer.MAX_VALUE);
    }

    @Override
    public void close() {
        optimizer.clear();
        trainer.close();
    }
}
