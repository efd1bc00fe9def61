package dev.millrace.gpu.internal.train;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import dev.millrace.features.DriftMonitor;
import dev.millrace.features.Features;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.internal.djl.OptimizerState;
import dev.millrace.gpu.internal.djl.Readback;
import dev.millrace.gpu.internal.djl.Readings;
import dev.millrace.gpu.internal.djl.Saving;
import dev.millrace.gpu.internal.djl.TensorMemory;
import dev.millrace.gpu.internal.djl.Weights;
import dev.millrace.gpu.internal.djl.WeightsWriter;
import dev.millrace.gpu.internal.metrics.Scores;
import dev.millrace.gpu.internal.models.Growth;
import dev.millrace.gpu.internal.models.History;
import dev.millrace.loaders.Checkpoint;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.DoubleSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a trainer puts into a checkpoint and takes out of it: the weights, the optimizer's state and the scores. */
public final class TrainingState {
    private static final Logger LOG = LoggerFactory.getLogger(OnlineTrainer.class);
    public static final String WEIGHTS = "weights";
    private static final String HISTORY = "history";
    private static final String DRIFT = "drift";

    private final Model model;
    final OptimizerState optimizer;
    final Validator validator;
    public final Scores scores;
    public final @Nullable DriftMonitor drift;
    /** Those of the model's first batch. Null until the parameters have values. */
    public Shape @Nullable [] inputShapes;

    final GradientScale gradients = new GradientScale();

    TrainingState(TrainerSettings settings, @Nullable Checkpoint from) {
        model = settings.model();
        optimizer = new OptimizerState(settings.config().getOptimizer(), model);
        scores = settings.newScores(settings.config().getEvaluators());
        validator = new Validator(settings);
        Features features = settings.features();
        drift = features == null
                ? null
                : from != null && from.has(DRIFT)
                        ? from.read(
                                DRIFT, in -> new DriftMonitor(features).restore(new String(in.readAllBytes(), UTF_8)))
                        : new DriftMonitor(features);
        if (from == null) {
            if (features != null) {
                new History(model).checkTakes(features);
            }
            return;
        }
        Features earlier = from.features().orElse(null);
        if (features != null && earlier != null && features.isExtensionOf(earlier)) {
            grow(settings, from, earlier, features);
        } else {
            from.checkFeatures(features);
            Shape[] shapes = from.read("inputs", TrainingState::readShapes);
            restore(settings, from, model, shapes);
            from.read("optimizer", optimizer::read);
            inputShapes = shapes;
            mendOptimizer(from);
            validator.restore(from);
        }
        from.read("scores", in -> scores.read(in, from.state().epoch()));
        if (features != null && earlier != null && features.classCount() != earlier.classCount()) {
            scores.restartQuality();
        }
        History history = new History(model);
        history.descendsFrom(from.has(HISTORY) ? from.read(HISTORY, this::readHistory) : History.UNKNOWN_LINEAGE);
        Optional.ofNullable(features).or(from::features).ifPresent(history::learnsFrom);
    }

    private static void initialize(TrainerSettings settings, Model target, Shape[] shapes) {
        try (EngineTurn turn = new EngineTurn()) {
            EngineTurn.seed(settings, 0);
            target.getBlock().initialize(target.getNDManager(), target.getDataType(), shapes);
        }
    }

    private static void restore(TrainerSettings settings, Checkpoint from, Model target, Shape[] shapes) {
        initialize(settings, target, shapes);
        from.withBases().forEach(each -> each.read(WEIGHTS, in -> Weights.read(target, in)));
    }

    /** The optimizer and any validation start again, and the next batch gives the inputs' shapes. */
    private void grow(TrainerSettings settings, Checkpoint from, Features earlier, Features now) {
        try (Model before = Growth.before(model, earlier, now)) {
            restore(settings, from, before, Growth.inputsOf(earlier));
            initialize(settings, model, Growth.inputsOf(now));
            Growth.carryOver(before, earlier, model, now);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot extend the model of " + from + ": " + e, e);
        }
    }

    /** Format 1 let an infinity into the optimizer's state, after which a weight never moves again. */
    private void mendOptimizer(Checkpoint from) {
        if (!allFinite(optimizer.arrays())) {
            LOG.warn("The optimizer's state in {} is not finite, and starts again from zero", from);
            try (NDScope temporaries = new NDScope()) {
                optimizer.arrays().forEach(array -> TensorMemory.swap(array, array.zerosLike()));
            }
        }
    }

    /** Finite gradients can still overflow a weight, and such a model must not replace a good checkpoint. */
    public void checkFinite() {
        boolean weights = allFinite(model.getBlock().getParameters().values().stream()
                .filter(parameter -> parameter.requiresGradient() || Descent.isStatistic(parameter))
                .map(Parameter::getArray));
        if (!weights || !allFinite(optimizer.arrays())) {
            throw new IllegalStateException(
                    "%s is not finite after step %d, so the model was not saved; try a lower learning rate"
                            .formatted(weights ? "The optimizer's state" : "A weight", scores.steps()));
        }
    }

    private static boolean allFinite(Stream<NDArray> arrays) {
        try (NDScope temporaries = new NDScope()) {
            Readings readings = new Readings();
            List<NDArray> all = arrays.filter(array -> !array.isEmpty()).toList();
            // One quick pass settles it, unless the sum itself overflows.
            List<DoubleSupplier> sums =
                    all.stream().map(array -> readings.scalar(array.sum())).toList();
            return IntStream.range(0, all.size())
                    .filter(i -> !Double.isFinite(sums.get(i).getAsDouble()))
                    .mapToObj(all::get)
                    .flatMap(array -> Stream.of(array.min(), array.max()))
                    .allMatch(end -> Double.isFinite(Readback.doubles(end)[0]));
        }
    }

    public boolean servesBest() {
        return validator.hasBest();
    }

    public void writeServed(DataOutputStream out, @Nullable Saving saving) throws IOException {
        if (servesBest()) {
            validator.writeBest(out);
        } else {
            WeightsWriter.write(model.getBlock(), out, saving);
        }
    }

    public Map<String, Checkpoint.PartWriter> parts(@Nullable Saving saving) {
        Map<String, Checkpoint.PartWriter> parts = new HashMap<>(Map.of(
                "inputs",
                this::writeShapes,
                WEIGHTS,
                out -> WeightsWriter.write(model.getBlock(), out, saving),
                "optimizer",
                optimizer::write,
                "scores",
                scores::write,
                HISTORY,
                this::writeHistory));
        parts.putAll(validator.parts());
        DriftMonitor monitor = drift;
        if (monitor != null && monitor.hasReference()) {
            parts.put(DRIFT, out -> out.write(monitor.toJson().getBytes(UTF_8)));
        }
        return parts;
    }

    private void writeHistory(DataOutputStream out) throws IOException {
        gradients.write(out);
        out.writeUTF(new History(model).lineage());
    }

    /** Returns the lineage. */
    private String readHistory(DataInputStream in) throws IOException {
        gradients.read(in);
        return in.readUTF();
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
}
