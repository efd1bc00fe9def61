package dev.millrace.gpu;

import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDArrays;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Parameter;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import dev.millrace.sampling.Seeds;
import java.lang.reflect.Field;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;

/** The part of a step that changes the weights: forward, backward and the optimizer's update. */
final class Descent {
    /** DJL has one gradient collector and one random generator for the process, so its trainers take turns. */
    private static final Object ENGINE = new Object();

    private static final Set<Parameter.Type> STATISTICS =
            EnumSet.of(Parameter.Type.RUNNING_MEAN, Parameter.Type.RUNNING_VAR);

    private final TrainerSettings settings;
    private final Trainer trainer;

    Descent(TrainerSettings settings, Trainer trainer) {
        this.settings = settings;
        this.trainer = trainer;
        // DJL refuses a first step whose gradients sum to zero, as those of a softmax or a well-fitted model can.
        try {
            Field checked = Trainer.class.getDeclaredField("gradientsChecked");
            checked.setAccessible(true);
            checked.setBoolean(trainer, true);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This version of DJL is not supported", e);
        }
    }

    /** Runs something that uses the engine's random generator. That can be seeded but not saved. */
    static void seeded(TrainerSettings settings, long step, Runnable action) {
        synchronized (ENGINE) {
            settings.model()
                    .getNDManager()
                    .getEngine()
                    .setRandomSeed((int) Seeds.mix(settings.seed(), step) & Integer.MAX_VALUE);
            action.run();
        }
    }

    /** Call it in an {@link NDScope}. */
    void step(long number, List<DeviceBatch> batches) {
        long rows = batches.stream().mapToLong(DeviceBatch::size).sum();
        seeded(settings, number, () -> {
            try (GradientCollector gradients = trainer.newGradientCollector()) {
                for (DeviceBatch batch : batches) {
                    NDArray loss = trainer.getLoss().evaluate(batch.get(settings.labels()), forward(batch));
                    if (!Double.isFinite(mean(loss))) {
                        throw notLearned("The loss is " + mean(loss), number);
                    }
                    gradients.backward(batches.size() == 1 ? loss : loss.mul((double) batch.size() / rows));
                }
            }
            if (!allFinite(NDArray::getGradient)) {
                throw notLearned("A gradient or running statistic is not finite", number);
            }
            trainer.step();
        });
    }

    /** Whether this is finite for every trainable array, and every running statistic is. Call it in an {@link NDScope}. */
    boolean allFinite(UnaryOperator<NDArray> ofWeights) {
        NDList sums = new NDList(trainer.getModel().getBlock().getParameters().values().stream()
                .filter(parameter -> parameter.requiresGradient() || STATISTICS.contains(parameter.getType()))
                .map(parameter -> sum(
                        parameter.requiresGradient() ? ofWeights.apply(parameter.getArray()) : parameter.getArray()))
                .toList());
        return sums.isEmpty() || Double.isFinite(mean(NDArrays.stack(sums)));
    }

    static double mean(NDArray array) {
        return array.toType(DataType.FLOAT64, false).mean().getDouble();
    }

    private static NDArray sum(NDArray array) {
        return (array.getDataType() == DataType.FLOAT16 ? array.toType(DataType.FLOAT32, false) : array).sum();
    }

    /** A quiet topic gives batches of one row, which has no variance. Batch norm then uses its running statistics. */
    private NDList forward(DeviceBatch batch) {
        NDList inputs = batch.get(settings.inputs());
        try {
            return trainer.forward(inputs, batch.get(settings.labels()));
        } catch (EngineException e) {
            if (batch.size() > 1 || !String.valueOf(e.getMessage()).contains("more than 1 value per channel")) {
                throw e;
            }
            if (Weights.hasModule(trainer.getModel())) { // Outside training, it gives tensors that autograd refuses.
                throw new IllegalStateException(
                        "A model with batch norm and a TorchScript module cannot learn from a batch of one row; set lastBatch(DROP) on the loader",
                        e);
            }
            return trainer.evaluate(inputs);
        }
    }

    private static IllegalStateException notLearned(String cause, long step) {
        return new IllegalStateException(
                "%s at step %d, which was not learned. Journal.in(folder).batches(loader, %d) returns its rows, until training is started again"
                        .formatted(cause, step, step));
    }
}
