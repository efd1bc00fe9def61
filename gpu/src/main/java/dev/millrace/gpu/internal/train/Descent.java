package dev.millrace.gpu.internal.train;

import static dev.millrace.gpu.internal.train.Fault.Stage.SCORING;
import static dev.millrace.gpu.internal.train.Fault.Stage.TRAINING;
import static dev.millrace.gpu.internal.train.Fault.Stage.VALUES;

import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.gpu.internal.device.ColumnCopy;
import dev.millrace.gpu.internal.device.Form;
import dev.millrace.gpu.internal.djl.LabelRange;
import dev.millrace.gpu.internal.djl.TensorMemory;
import dev.millrace.gpu.internal.djl.Updates;
import dev.millrace.gpu.internal.djl.Weights;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;

/**
 * The arithmetic of a step: scoring, forward and backward, one read from the device, and only then the optimizer's update. Call it in an
 * {@link NDScope}, during an {@link EngineTurn}.
 */
final class Descent {
    private static final Set<Parameter.Type> STATISTICS =
            EnumSet.of(Parameter.Type.RUNNING_MEAN, Parameter.Type.RUNNING_VAR);

    private final TrainerSettings settings;
    private final Trainer trainer;
    private final Scores scores;
    private final Updates updates;
    private final List<Parameter> parameters;
    final boolean hasModule;

    /** A step that is ready to be taken. The gradients and their norms are those of {@code trainable}. */
    record Gradients(
            List<Scored> scores,
            List<NDList> predictions,
            List<Parameter> trainable,
            List<NDArray> arrays,
            double[] norms) {}

    /** The parameters must have their values. */
    Descent(TrainerSettings settings, Trainer trainer, Scores scores) {
        this.settings = settings;
        this.trainer = trainer;
        this.scores = scores;
        updates = new Updates(settings.config().getOptimizer());
        Block block = settings.model().getBlock();
        parameters = block.getParameters().values().stream().distinct().toList();
        hasModule = Weights.hasModule(block);
        // Unfreezing a block asks for gradients of its running statistics too, which have none.
        parameters.stream()
                .filter(parameter -> STATISTICS.contains(parameter.getType()))
                .forEach(parameter -> parameter.freeze(true));
    }

    boolean clips() {
        return updates.clips();
    }

    /** Scores the batches and finds their gradients, none of whose norms may pass {@code largest}. */
    Gradients prepare(long number, List<BatchOnDevice> batches, double largest) throws Fault {
        List<NDArray> statistics = statistics();
        List<NDArray> before = statistics.stream().map(NDArray::duplicate).toList();
        Readings readings = new Readings();
        List<Supplier<Scored>> scored = new ArrayList<>();
        for (BatchOnDevice batch : batches) {
            scored.add(score(batch, readings));
        }
        boolean ready = false;
        try {
            Gradients gradients = differentiate(number, batches, scored, readings, largest);
            ready = true;
            return gradients;
        } catch (EngineException | IllegalArgumentException e) {
            throw thrown(e, TRAINING);
        } finally {
            if (!ready) {
                restore(statistics, before);
            }
        }
    }

    /** Finds out whether a batch has a fault, and changes nothing. */
    Optional<Fault> rehearse(long number, BatchOnDevice batch, double largest, boolean onlyScoring) {
        try (NDScope temporaries = new NDScope()) {
            if (onlyScoring) {
                score(batch, new Readings());
            } else {
                List<NDArray> before =
                        statistics().stream().map(NDArray::duplicate).toList();
                prepare(number, List.of(batch), largest);
                restore(statistics(), before);
            }
            return Optional.empty();
        } catch (Fault fault) {
            return Optional.of(fault);
        }
    }

    void update(Gradients gradients) {
        long begin = System.nanoTime();
        for (int i = 0; i < gradients.norms.length; i++) {
            updates.apply(gradients.trainable.get(i), gradients.arrays.get(i), gradients.norms[i]);
        }
        trainer.addMetric("step", begin);
    }

    private Supplier<Scored> score(BatchOnDevice batch, Readings readings) throws Fault {
        NDList inputs = batch.get(settings.inputs());
        NDList labels = batch.get(settings.labels());
        if (batch.extremes().hasTooLarge) {
            throw new Fault(VALUES, "A number is too large to learn from", null);
        }
        try {
            NDList predictions = trainer.evaluate(inputs);
            for (LabelRange range : LabelRange.of(trainer.getLoss(), labels, predictions)) {
                checkLabels(batch, range);
            }
            NDArray loss = mean(trainer.getLoss().evaluate(labels, predictions));
            // A module's own statistics cannot be put back, so an odd number must be seen to do no harm before they
            // take it in.
            if (hasModule && batch.extremes().hasOdd) {
                checkLoss(new Readings().scalar(loss), SCORING);
            }
            return scores.measure(batch.size(), readings.scalar(loss), labels, predictions, readings);
        } catch (EngineException | IllegalArgumentException e) {
            throw thrown(e, SCORING);
        }
    }

    private void checkLabels(BatchOnDevice batch, LabelRange range) throws Fault {
        ColumnCopy how = settings.options().columnOf(range.array());
        if (!settings.labels().contains(range.array())
                || !how.name.equals(range.array())
                || how.form instanceof Form.Coo) {
            return;
        }
        for (double label : batch.onHost(how)) {
            if (!range.contains(label)) {
                throw new Fault(
                        VALUES,
                        "The label %s in \"%s\" is not %s"
                                .formatted(
                                        label == Math.rint(label) ? (Object) (long) label : (Object) label,
                                        how.name,
                                        range),
                        null);
            }
        }
    }

    private Gradients differentiate(
            long number, List<BatchOnDevice> batches, List<Supplier<Scored>> scored, Readings readings, double largest)
            throws Fault {
        List<Parameter> trainable =
                parameters.stream().filter(Parameter::requiresGradient).toList();
        if (trainable.isEmpty()) {
            throw new IllegalStateException(
                    "Every parameter of the model is frozen. Call freezeParameters(false) on the blocks that should learn, or load a TorchScript module with the option trainParam");
        }
        long rows = batches.stream().mapToLong(BatchOnDevice::size).sum();
        List<NDList> predictions = new ArrayList<>();
        List<DoubleSupplier> losses = new ArrayList<>();
        EngineTurn.seed(settings, number);
        try (GradientCollector collector = trainer.newGradientCollector()) {
            for (BatchOnDevice batch : batches) {
                NDList predicted = forward(batch);
                NDArray loss = trainer.getLoss().evaluate(batch.get(settings.labels()), predicted);
                collector.backward(
                        batches.size() == 1
                                ? loss
                                : loss.mul(batch.manager().full(new Shape(), (float) ((double) batch.size() / rows))));
                predictions.add(predicted);
                losses.add(readings.scalar(mean(loss)));
            }
        }
        List<NDArray> gradients = trainable.stream()
                .map(parameter -> parameter.getArray().getGradient())
                .toList();
        List<DoubleSupplier> norms = gradients.stream()
                .map(gradient -> readings.scalar(wide(gradient).norm()))
                .toList();
        List<DoubleSupplier> sums = statistics().stream()
                .map(array -> readings.scalar(wide(array).sum()))
                .toList();

        for (DoubleSupplier loss : losses) {
            checkLoss(loss, TRAINING);
        }
        double[] sizes = norms.stream().mapToDouble(DoubleSupplier::getAsDouble).toArray();
        double worst = Arrays.stream(sizes).reduce(0, Math::max);
        if (!Double.isFinite(worst) || sums.stream().anyMatch(sum -> !Double.isFinite(sum.getAsDouble()))) {
            throw new Fault(TRAINING, "A gradient or running statistic is not finite", null);
        }
        if (worst > largest) {
            throw Fault.ofSpike(worst);
        }
        return new Gradients(scored.stream().map(Supplier::get).toList(), predictions, trainable, gradients, sizes);
    }

    /** A quiet topic gives batches of one row, which has no variance. Batch norm then uses its running statistics. */
    private NDList forward(BatchOnDevice batch) {
        NDList inputs = batch.get(settings.inputs());
        try {
            return trainer.forward(inputs, batch.get(settings.labels()));
        } catch (EngineException e) {
            if (batch.size() > 1 || !String.valueOf(e.getMessage()).contains("more than 1 value per channel")) {
                throw e;
            }
            if (hasModule) { // Outside training, it gives tensors that autograd refuses.
                throw new IllegalStateException(
                        "A model with batch norm and a TorchScript module cannot learn from a batch of one row; set lastBatch(DROP) on the loader",
                        e);
            }
            return trainer.evaluate(inputs);
        }
    }

    private List<NDArray> statistics() {
        return parameters.stream()
                .filter(Descent::isStatistic)
                .map(Parameter::getArray)
                .toList();
    }

    static boolean isStatistic(Parameter parameter) {
        return !parameter.requiresGradient() && STATISTICS.contains(parameter.getType());
    }

    private void restore(List<NDArray> statistics, List<NDArray> before) {
        parameters.forEach(Updates::zeroGradient);
        for (int i = 0; i < before.size(); i++) {
            TensorMemory.swap(statistics.get(i), before.get(i));
        }
    }

    private static void checkLoss(DoubleSupplier loss, Fault.Stage stage) throws Fault {
        if (!Double.isFinite(loss.getAsDouble())) {
            throw new Fault(stage, "The loss is " + loss.getAsDouble(), null);
        }
    }

    private static Fault thrown(RuntimeException cause, Fault.Stage stage) {
        String line =
                String.valueOf(cause.getMessage()).strip().lines().findFirst().orElse("");
        return new Fault(stage, "The model failed (" + line + ")", cause);
    }

    private static NDArray mean(NDArray loss) {
        return loss.isScalar() ? loss : wide(loss).mean();
    }

    private static NDArray wide(NDArray array) {
        return array.getDataType() == DataType.FLOAT64 ? array : array.toType(DataType.FLOAT32, false);
    }
}
