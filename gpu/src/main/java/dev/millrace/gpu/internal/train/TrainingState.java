package dev.millrace.gpu.internal.train;

import static java.util.Objects.requireNonNull;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Parameter;
import dev.millrace.features.Features;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.internal.djl.OptimizerState;
import dev.millrace.gpu.internal.djl.Readings;
import dev.millrace.gpu.internal.djl.TensorMemory;
import dev.millrace.gpu.internal.djl.Weights;
import dev.millrace.gpu.internal.djl.WeightsWriter;
import dev.millrace.gpu.internal.metrics.Scores;
import dev.millrace.gpu.internal.models.History;
import dev.millrace.loaders.Checkpoint;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What a trainer puts into a checkpoint and takes out of it: the weights, the optimizer's state and the scores. */
public final class TrainingState {
    private static final Logger LOG = LoggerFactory.getLogger(OnlineTrainer.class);
    private static final String HISTORY = "history";

    private final Model model;
    final OptimizerState optimizer;
    final Validator validator;
    public final Scores scores;
    /** Those of the model's first batch. Null until the parameters have values. */
    public Shape @Nullable [] inputShapes;

    final GradientScale gradients = new GradientScale();

    TrainingState(TrainerSettings settings, @Nullable Checkpoint from) {
        model = settings.model();
        optimizer = new OptimizerState(settings.config().getOptimizer(), model);
        scores = settings.newScores(settings.config().getEvaluators());
        validator = new Validator(settings);
        Features features = settings.features();
        if (from == null) {
            if (features != null) {
                new History(model).checkTakes(features);
            }
            return;
        }
        if (features != null) {
            from.checkFeatures(features);
        }
        Shape[] shapes = from.read("inputs", TrainingState::readShapes);
        try (EngineTurn turn = new EngineTurn()) {
            EngineTurn.seed(settings, 0);
            model.getBlock().initialize(model.getNDManager(), model.getDataType(), shapes);
        }
        from.read("weights", in -> Weights.read(model, in));
        from.read("optimizer", optimizer::read);
        from.read("scores", in -> scores.read(in, from.state().epoch()));
        History history = new History(model);
        history.descendsFrom(from.has(HISTORY) ? from.read(HISTORY, this::readHistory) : History.UNKNOWN_LINEAGE);
        from.features().ifPresent(history::learnsFrom);
        inputShapes = shapes;
        mendOptimizer(from);
        validator.restore(from);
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
            List<DoubleSupplier> ends = arrays.filter(array -> !array.isEmpty())
                    .flatMap(array -> Stream.of(array.min(), array.max()))
                    .map(readings::scalar)
                    .toList();
            return ends.stream().allMatch(end -> Double.isFinite(end.getAsDouble()));
        }
    }

    public Map<String, Checkpoint.PartWriter> parts() {
        Map<String, Checkpoint.PartWriter> parts = new HashMap<>(Map.of(
                "inputs",
                this::writeShapes,
                "weights",
                out -> WeightsWriter.write(model.getBlock(), out),
                "optimizer",
                optimizer::write,
                "scores",
                scores::write,
                HISTORY,
                this::writeHistory));
        parts.putAll(validator.parts());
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
