package dev.millrace.gpu.internal.train;

import static dev.millrace.gpu.internal.train.Fault.Stage.SCORING;
import static dev.millrace.gpu.internal.train.Fault.Stage.TRAINING;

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
import dev.millrace.gpu.internal.djl.Losses;
import dev.millrace.gpu.internal.djl.Readings;
import dev.millrace.gpu.internal.djl.TensorMemory;
import dev.millrace.gpu.internal.djl.Updates;
import dev.millrace.gpu.internal.djl.Weights;
import dev.millrace.gpu.internal.metrics.Scored;
import dev.millrace.gpu.internal.metrics.Scores;
import dev.millrace.gpu.internal.models.Blocks;
import dev.millrace.gpu.internal.tables.TableStep;
import dev.millrace.gpu.internal.train.Forward.Pass;
import java.util.ArrayList;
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
    private final List<Parameter> statistics;
    private final Forward forward;
    /** Whether the training pass gives the scores too. */
    private final boolean hasOneMode;
    /** The multiplications that a row takes, or -1 if that is not known. */
    private final long workInRow;

    final boolean hasModule;

    /** A step that is ready to be taken. The norms are those of the gradients of {@code trainable}, and then those of the tables' rows. */
    record Gradients(
            List<Scored> scores,
            List<NDList> predictions,
            List<Parameter> trainable,
            List<NDArray> arrays,
            double[] norms,
            TableStep tables,
            long rows) {}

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
        statistics = parameters.stream().filter(Descent::isStatistic).toList();
        forward = new Forward(settings, trainer, hasModule);
        hasOneMode = Blocks.hasOneMode(block);
        workInRow = Blocks.isDense(block)
                ? parameters.stream()
                        .mapToLong(parameter -> parameter.getArray().size())
                        .sum()
                : -1;
    }

    /** Returns about how many multiplications a forward pass takes. */
    long workIn(BatchOnDevice batch) {
        Shape first = batch.get(settings.inputs().get(0)).getShape();
        return workInRow < 0 || first.dimension() > 2 ? Long.MAX_VALUE : workInRow * batch.size();
    }

    boolean clips() {
        return updates.clips();
    }

    /** Scores the batches and finds their gradients, none of whose norms may pass {@code largest}. */
    Gradients prepare(long number, List<BatchOnDevice> batches, double largest) throws Fault {
        List<NDArray> running = statistics();
        List<NDArray> before = running.stream().map(NDArray::duplicate).toList();
        Readings readings = new Readings();
        List<Supplier<Scored>> scored = new ArrayList<>();
        for (BatchOnDevice batch : hasOneMode ? List.<BatchOnDevice>of() : batches) {
            scored.add(score(batch, readings));
        }
        boolean ready = false;
        try {
            Gradients gradients = differentiate(number, batches, scored, readings, largest);
            ready = true;
            return gradients;
        } catch (EngineException | IllegalArgumentException e) {
            throw Fault.thrown(e, TRAINING);
        } finally {
            if (!ready) {
                restore(running, before);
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
        updates.apply(gradients.trainable, gradients.arrays, gradients.norms);
        gradients.tables.update(gradients.rows);
        trainer.addMetric("step", begin);
    }

    private Supplier<Scored> score(BatchOnDevice batch, Readings readings) throws Fault {
        Pass pass = forward.checked(batch, false);
        NDArray loss = mean(pass.loss());
        // A module's own statistics cannot be put back, so an odd number must be seen to do no harm before they take it
        // in.
        if (hasModule && batch.extremes().hasOdd) {
            checkLoss(new Readings().scalar(loss), SCORING);
        }
        return measure(batch, pass, readings.scalar(loss), readings);
    }

    private Supplier<Scored> measure(BatchOnDevice batch, Pass pass, DoubleSupplier loss, Readings readings)
            throws Fault {
        try {
            NewRows fresh = NewRows.of(batch);
            if (fresh == null) {
                return scores.measure(
                        batch.size(), loss, pass.labels(), pass.predictions(), settings.weightsOf(batch), readings);
            }
            if (!fresh.canBeTakenFrom(pass.labels()) || !fresh.canBeTakenFrom(pass.predictions())) {
                return () -> Scored.NONE;
            }
            NDList labels = fresh.in(pass.labels());
            NDList predictions = fresh.in(pass.predictions());
            NDArray weights = settings.weightsOf(batch);
            return scores.measure(
                    fresh.size(),
                    readings.scalar(mean(Losses.evaluate(trainer.getLoss(), labels, predictions))),
                    labels,
                    predictions,
                    weights == null ? null : fresh.in(weights),
                    readings);
        } catch (EngineException | IllegalArgumentException e) {
            throw Fault.thrown(e, SCORING);
        }
    }

    private Gradients differentiate(
            long number, List<BatchOnDevice> batches, List<Supplier<Scored>> scored, Readings readings, double largest)
            throws Fault {
        List<Parameter> trainable = trainable();
        long rows = 0;
        for (BatchOnDevice batch : batches) {
            rows += batch.size();
        }
        List<Pass> passes = new ArrayList<>();
        EngineTurn.seed(settings, number);
        TableStep tables = new TableStep();
        try (tables;
                GradientCollector collector = trainer.newGradientCollector()) {
            for (BatchOnDevice batch : batches) {
                Pass pass = hasOneMode ? forward.checked(batch, true) : forward.again(batch);
                collector.backward(
                        batches.size() == 1
                                ? pass.loss()
                                : pass.loss().mul(batch.manager().full(new Shape(), (float)
                                        ((double) batch.size() / rows))));
                passes.add(pass);
            }
        }

        List<DoubleSupplier> losses = new ArrayList<>();
        for (int i = 0; i < passes.size(); i++) {
            losses.add(readings.scalar(mean(passes.get(i).loss())));
            if (hasOneMode) {
                scored.add(measure(batches.get(i), passes.get(i), losses.get(i), readings));
            }
        }
        List<NDArray> gradients = new ArrayList<>();
        List<DoubleSupplier> norms = new ArrayList<>();
        for (Parameter parameter : trainable) {
            NDArray gradient = parameter.getArray().getGradient();
            gradients.add(gradient);
            norms.add(readings.norm(gradient));
        }
        norms.addAll(tables.readGradients(readings));
        double[] sizes = check(losses, norms, readings, largest);
        return new Gradients(
                scored.stream().map(Supplier::get).toList(),
                passes.stream().map(Pass::predictions).toList(),
                trainable,
                gradients,
                sizes,
                tables,
                rows);
    }

    /** Leaves out those with no elements, such as the one that stands for an embedding table. */
    private List<Parameter> trainable() {
        List<Parameter> trainable = new ArrayList<>(parameters);
        trainable.removeIf(parameter -> !parameter.requiresGradient());
        if (trainable.isEmpty()) {
            throw new IllegalStateException(
                    "Every parameter of the model is frozen. Call freezeParameters(false) on the blocks that should learn, or load a TorchScript module with the option trainParam");
        }
        trainable.removeIf(parameter -> parameter.getArray().isEmpty());
        return trainable;
    }

    /** Reads from the device, and returns the norms. */
    private double[] check(List<DoubleSupplier> losses, List<DoubleSupplier> norms, Readings readings, double largest)
            throws Fault {
        List<DoubleSupplier> sums = new ArrayList<>();
        statistics().forEach(array -> sums.add(readings.scalar(wide(array).sum())));
        for (DoubleSupplier loss : losses) {
            checkLoss(loss, TRAINING);
        }
        double[] sizes = new double[norms.size()];
        double worst = 0;
        for (int i = 0; i < sizes.length; i++) {
            sizes[i] = norms.get(i).getAsDouble();
            worst = Math.max(worst, sizes[i]);
        }
        if (!Double.isFinite(worst) || sums.stream().anyMatch(sum -> !Double.isFinite(sum.getAsDouble()))) {
            throw new Fault(TRAINING, "A gradient or running statistic is not finite", null);
        }
        if (worst > largest) {
            throw Fault.ofSpike(worst);
        }
        return sizes;
    }

    private List<NDArray> statistics() {
        return statistics.isEmpty()
                ? List.of()
                : statistics.stream().map(Parameter::getArray).toList();
    }

    static boolean isStatistic(Parameter parameter) {
        return !parameter.requiresGradient() && STATISTICS.contains(parameter.getType());
    }

    private void restore(List<NDArray> running, List<NDArray> before) {
        parameters.forEach(Updates::zeroGradient);
        for (int i = 0; i < before.size(); i++) {
            TensorMemory.swap(running.get(i), before.get(i));
        }
    }

    private static void checkLoss(DoubleSupplier loss, Fault.Stage stage) throws Fault {
        if (!Double.isFinite(loss.getAsDouble())) {
            throw new Fault(stage, "The loss is " + loss.getAsDouble(), null);
        }
    }

    private static NDArray mean(NDArray loss) {
        return loss.isScalar() ? loss : wide(loss).mean();
    }

    private static NDArray wide(NDArray array) {
        return array.getDataType() == DataType.FLOAT64 ? array : array.toType(DataType.FLOAT32, false);
    }
}
