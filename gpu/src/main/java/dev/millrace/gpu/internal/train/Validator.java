package dev.millrace.gpu.internal.train;

import static java.util.Objects.requireNonNull;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.Validation;
import dev.millrace.gpu.internal.djl.Evaluators;
import dev.millrace.gpu.internal.djl.Readings;
import dev.millrace.gpu.internal.djl.SpilledWeights;
import dev.millrace.gpu.internal.djl.Weights;
import dev.millrace.gpu.internal.djl.WeightsWriter;
import dev.millrace.gpu.internal.metrics.Scored;
import dev.millrace.gpu.internal.metrics.Scores;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.internal.run.OpenRun;
import dev.millrace.rows.DataException;
import dev.millrace.sampling.Stage;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.DoubleSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows a trainer's {@link Validation}, if it has one: when it is due, whether patience has run out, and the best weights. */
final class Validator implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OnlineTrainer.class);
    private static final String STATE = "validation";
    private static final String BEST = "best";
    private static final ObjectMapper JSON = new ObjectMapper();

    private final TrainerSettings settings;
    private final @Nullable Validation how;
    private Saved state = Saved.NONE;
    private boolean awaitsGains;
    private @Nullable SpilledWeights weights;

    /** Its component names are part of the checkpoint format. */
    record Saved(
            long epochs,
            Validation.@Nullable Result latest,
            Validation.@Nullable Result best,
            int sinceBest,
            long rows) {
        static final Saved NONE = new Saved(0, null, null, 0, 0);
    }

    Validator(TrainerSettings settings) {
        this.settings = settings;
        how = settings.validation();
    }

    Optional<Validation.Result> latest() {
        return Optional.ofNullable(state.latest);
    }

    Optional<Validation.Result> best() {
        return Optional.ofNullable(state.best);
    }

    boolean hasLostPatience() {
        return how != null && state.sinceBest >= how.patience() && !awaitsGains;
    }

    /** After an early stop at an epoch's end, the rest of that epoch is what a topic has gained since. */
    void resumeOn(boolean mayGrow) {
        awaitsGains = mayGrow && hasLostPatience() && requireNonNull(how).everySteps() == 0;
        if (hasLostPatience()) {
            LOG.warn(
                    "Training stopped early at step {}, so nothing more is trained. A larger patience lets it go on",
                    latest().orElseThrow().step());
        }
    }

    void afterStep(long step) {
        if (awaitsGains) {
            // The best model has not seen the new rows, so the search starts again.
            awaitsGains = false;
            state = Saved.NONE;
            close();
        }
        if (how != null && how.everySteps() > 0 && step % how.everySteps() == 0) {
            validate(step);
        }
    }

    /** Call it before each epoch, since a crash may have come between the last one's checkpoint and its validation. */
    void beforeEpoch(long epoch, long step) {
        awaitsGains &= epoch < state.epochs;
        if (how != null && how.everySteps() == 0 && epoch > state.epochs) {
            validate(step);
            state = new Saved(epoch, state.latest, state.best, state.sinceBest, state.rows);
        }
    }

    /** Does nothing if this step has been validated. */
    void validate(long step) {
        if (how == null || step == latest().map(Validation.Result::step).orElse(0L) || hasLostPatience()) {
            return;
        }
        Scores scores = score(how.rows());
        Validation.Result result = new Validation.Result(step, scores.running());
        String metric = how.metric() != null
                ? how.metric()
                : Stream.of("logLoss", "rmse")
                        .filter(name ->
                                settings.features() != null && result.metrics().containsKey(name))
                        .findFirst()
                        .orElse("loss");
        Double value = result.metrics().get(metric);
        if (value == null) {
            throw new IllegalArgumentException("Validation gives no \"" + metric + "\" for these rows, only "
                    + result.metrics().keySet());
        }
        Double best = best().map(earlier -> earlier.metrics().get(metric)).orElse(null);
        // Scores of different rows cannot be compared.
        boolean improved =
                best == null || scores.rows() != state.rows || (how.maximizes() ? value > best : value < best);
        if (improved && how.keepsBest()) {
            keep(out -> WeightsWriter.write(settings.model().getBlock(), out));
        }
        state = improved
                ? new Saved(state.epochs, result, result, 0, scores.rows())
                : new Saved(state.epochs, result, state.best, state.sinceBest + 1, state.rows);
    }

    private Scores score(DataLoader rows) {
        // An evaluator that is no mean keeps its accumulators inside itself, where they are training's.
        Scores scores = settings.newScores(settings.config().getEvaluators().stream()
                .filter(Evaluators::isMean)
                .toList());
        // Weights that only make up for dropped negatives are not there, since none is dropped.
        boolean weighs = settings.features() == null
                || settings.features().weightColumn().isPresent();
        OpenRun run = OpenRun.of(
                Inference.whole(rows, Stage.EVAL, settings.features()).open());
        if (run.plan().input().isSeekable()) {
            run.positions().holdCommits(); // Or the next validation would have nothing to read.
        }
        Inference.over(
                run,
                settings.model(),
                settings.inputs(),
                weighs ? settings.options() : settings.options().without(settings.weights()),
                (batch, outputs) -> {
                    NDList labels = batch.get(settings.labels());
                    try {
                        new Screening(settings).checkLabels(batch, labels, outputs);
                    } catch (Fault fault) {
                        throw new DataException(
                                fault.getMessage() + ", in the validation batch that starts with "
                                        + batch.rows().origins().get(0),
                                fault);
                    }
                    Readings readings = new Readings();
                    DoubleSupplier loss = readings.scalar(settings.config()
                            .getLossFunction()
                            .evaluate(labels, outputs)
                            .mean());
                    NDArray weighed = weighs ? settings.weightsOf(batch) : null;
                    Scored scored = scores.measure(batch.size(), loss, labels, outputs, weighed, readings)
                            .get();
                    if (!Double.isFinite(loss.getAsDouble())) {
                        throw new DataException(
                                "The loss is " + loss.getAsDouble() + " in the validation batch that starts with "
                                        + batch.rows().origins().get(0));
                    }
                    scores.add(List.of(batch.host()), List.of(scored), any -> Map.of());
                });
        if (scores.rows() == 0) {
            throw new DataException("There are no rows to validate on");
        }
        return scores;
    }

    private void keep(Checkpoint.PartWriter writer) {
        try (SpilledWeights old = weights) {
            weights = new SpilledWeights(writer);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot keep the best weights in the temporary folder: " + e, e);
        }
    }

    /** Whether the weights that are to be served are kept here. */
    boolean hasBest() {
        return weights != null;
    }

    void writeBest(DataOutputStream out) throws IOException {
        requireNonNull(weights).read().transferTo(out);
    }

    /** Returns whether that changed the model. */
    boolean restoreBest(long step) {
        if (weights == null || best().orElseThrow().step() == step) {
            return false;
        }
        try {
            Weights.read(settings.model(), weights.read());
            return true;
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read the best weights from the temporary folder: " + e, e);
        }
    }

    Map<String, Checkpoint.PartWriter> parts() {
        Checkpoint.PartWriter saved = out -> JSON.writeValue((OutputStream) out, state);
        return how == null
                ? Map.of()
                : weights == null ? Map.of(STATE, saved) : Map.of(STATE, saved, BEST, this::writeBest);
    }

    void restore(Checkpoint from) {
        if (how == null || !from.has(STATE) || (how.keepsBest() && !from.has(BEST))) {
            return;
        }
        state = from.read(STATE, in -> JSON.readValue((InputStream) in, Saved.class));
        if (how.keepsBest()) {
            keep(out -> from.read(BEST, in -> in.transferTo(out)));
        }
    }

    @Override
    public void close() {
        try (SpilledWeights old = weights) {
            weights = null;
        }
    }
}
