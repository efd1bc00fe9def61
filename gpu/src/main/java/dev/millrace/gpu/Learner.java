package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.Trainer;
import ai.djl.training.evaluator.Evaluator;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Run;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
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
    private final Descent descent;

    /** Null until the parameters have values. */
    private Shape @Nullable [] inputShapes;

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
            Shape[] saved = from.read("inputs", Learner::readShapes);
            Descent.seeded(
                    settings,
                    0,
                    () -> from.read("weights", in -> Weights.readAsDeclared(model, settings.config(), saved, in)));
            from.read("optimizer", optimizer::read);
            from.read("scores", scores::read);
            inputShapes = saved;
        }
        trainer = model.newTrainer(settings.config());
        descent = new Descent(settings, trainer);
        settings.config().getEvaluators().forEach(evaluator -> evaluator.addAccumulator(ACCUMULATOR));
    }

    NDManager manager() {
        return model.getNDManager();
    }

    boolean isInitialized() {
        return inputShapes != null;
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
            Shape[] shapes = first.get(settings.inputs()).getShapes();
            Descent.seeded(settings, 0, () -> trainer.initialize(shapes));
            inputShapes = shapes;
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
            if (!batches.isEmpty()) {
                descent.step(number, batches);
                optimizer.arrays().forEach(NDScope::unregister);
            }
            scores.add(
                    sums,
                    batches.stream()
                            .map(batch -> settings.counters().apply(batch.host()))
                            .toList());
        }
    }

    /** Finite gradients can still overflow a weight, and such a model must not replace a good checkpoint. */
    void checkWeights() {
        try (NDScope temporaries = new NDScope()) {
            if (!descent.allFinite(weights -> weights)) {
                throw new IllegalStateException("A weight is not finite after step " + steps()
                        + ", so the model was not saved; try a lower learning rate");
            }
        }
    }

    Map<String, Checkpoint.PartWriter> parts() {
        return Map.of(
                "inputs",
                this::writeShapes,
                "weights",
                model.getBlock()::saveParameters,
                "optimizer",
                optimizer::write,
                "scores",
                scores::write);
    }

    private void writeShapes(DataOutputStream out) throws IOException {
        out.writeInt(requireNonNull(inputShapes).length);
        for (Shape shape : inputShapes) {
            out.write(shape.getEncoded());
        }
    }

    private static Shape[] readShapes(DataInputStream in) throws IOException {
        Shape[] shapes = new Shape[in.readInt()];
        for (int i = 0; i < shapes.length; i++) {
            shapes[i] = Shape.decode(in);
        }
        return shapes;
    }

    private Scores.Sums score(DeviceBatch batch) {
        NDList labels = batch.get(settings.labels());
        NDList predictions = trainer.evaluate(batch.get(settings.inputs()));
        Map<String, Double> sums = new TreeMap<>(
                Map.of("loss", Descent.mean(trainer.getLoss().evaluate(labels, predictions)) * batch.size()));
        for (Evaluator evaluator : settings.config().getEvaluators()) {
            evaluator.resetAccumulator(ACCUMULATOR);
            evaluator.updateAccumulator(ACCUMULATOR, labels, predictions);
            sums.put(evaluator.getName(), (double) evaluator.getAccumulator(ACCUMULATOR) * batch.size());
        }
        return new Scores.Sums(batch.size(), sums);
    }

    @Override
    public void close() {
        optimizer.clear();
        trainer.close();
    }
}
