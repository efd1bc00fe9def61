package dev.millrace.gpu.internal.train;

import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.pytorch.engine.PtSymbolBlock;
import ai.djl.pytorch.jni.JniUtils;
import ai.djl.training.Trainer;
import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.gpu.internal.djl.Losses;
import dev.millrace.gpu.internal.djl.Weights;
import java.util.Arrays;
import java.util.List;

/** Takes batches through the model and its loss. */
record Forward(TrainerSettings settings, Trainer trainer, boolean hasModule) {
    /** One batch's way through the model. */
    record Pass(NDList labels, NDList predictions, NDArray loss) {}

    /** The first of a batch's passes, which checks its values. */
    Pass checked(BatchOnDevice batch, boolean training) throws Fault {
        NDList inputs = batch.get(settings.inputs());
        NDList labels = batch.get(settings.labels());
        new Screening(settings).checkNumbers(batch);
        try {
            NDList predictions = training ? forward(batch) : trainer.evaluate(inputs);
            new Screening(settings).checkLabels(batch, labels, predictions);
            return passOf(batch, labels, predictions, training);
        } catch (EngineException | IllegalArgumentException e) {
            throw Fault.thrown(e, Fault.Stage.SCORING);
        }
    }

    /** In training mode, for a batch that has been checked. */
    Pass again(BatchOnDevice batch) {
        return passOf(batch, batch.get(settings.labels()), forward(batch), true);
    }

    private Pass passOf(BatchOnDevice batch, NDList labels, NDList predictions, boolean training) {
        NDArray weights = training ? settings.weightsOf(batch) : null;
        return new Pass(
                labels,
                predictions,
                Losses.evaluate(
                        trainer.getLoss(), labels, weights == null ? predictions : weighted(predictions, weights)));
    }

    /** Returns the same values, whose gradients are multiplied by each row's weight. That weights any loss, with no need to know it. */
    private static NDList weighted(NDList predictions, NDArray weights) {
        NDList weighted = new NDList();
        for (NDArray predicted : predictions) {
            if (predicted.isScalar()
                    || predicted.size(0) != weights.size()
                    || !predicted.getDataType().isFloating()) {
                weighted.add(predicted);
                continue;
            }
            long[] shape = new long[predicted.getShape().dimension()];
            Arrays.setAll(shape, axis -> axis == 0 ? weights.size() : 1);
            NDArray values = predicted.stopGradient();
            weighted.add(predicted
                    .sub(values)
                    .mul(weights.toType(predicted.getDataType(), false).reshape(shape))
                    .add(values));
            weighted.get(weighted.size() - 1).setName(predicted.getName());
        }
        return weighted;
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
            return hasModule ? withModulesAtRest(batch, e) : trainer.evaluate(inputs);
        }
    }

    /** Outside DJL's training mode, a module gives tensors that autograd refuses, so only the module's own mode is changed. */
    private NDList withModulesAtRest(BatchOnDevice batch, EngineException first) {
        List<PtSymbolBlock> modules =
                Weights.modulesOf(settings.model().getBlock()).toList();
        // DJL must believe that they are training, or it would switch them back.
        modules.forEach(Weights::enterTraining);
        modules.forEach(JniUtils::enableInferenceMode);
        try {
            return trainer.forward(batch.get(settings.inputs()), batch.get(settings.labels()));
        } catch (EngineException e) {
            e.addSuppressed(first);
            throw new IllegalStateException(
                    "A model with DJL's batch norm and a TorchScript module cannot learn from a batch of one row; set lastBatch(DROP) on the loader",
                    e);
        } finally {
            modules.forEach(Weights::enterTraining);
        }
    }
}
