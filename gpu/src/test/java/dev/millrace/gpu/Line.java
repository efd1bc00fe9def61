package dev.millrace.gpu;

import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.initializer.ConstantInitializer;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.optimizer.Sgd;
import ai.djl.training.tracker.Tracker;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;

/** The model y = wx, whose one weight can be worked out by hand. */
final class Line {
    private Line() {}

    record Point(float[] x, float[] y) {}

    /** Gives the same point so many times, one to a batch. */
    static DataLoader points(int count, float x, float y) {
        return DataLoader.from(Dataset.byRow(count, row -> new Point(new float[] {x}, new float[] {y})))
                .batchSize(1)
                .build();
    }

    static Model withWeight(float weight) {
        Model model = Model.newInstance("line");
        Block block = Linear.builder().setUnits(1).optBias(false).build();
        block.setInitializer(new ConstantInitializer(weight), Parameter.Type.WEIGHT);
        block.initialize(model.getNDManager(), DataType.FLOAT32, new Shape(1, 1));
        model.setBlock(block);
        return model;
    }

    static NDArray array(Model model) {
        return model.getBlock().getParameters().valueAt(0).getArray();
    }

    static float weight(Model model) {
        return array(model).toFloatArray()[0];
    }

    static Sgd.Builder sgd(float rate) {
        return Optimizer.sgd().setLearningRateTracker(Tracker.fixed(rate));
    }

    static DefaultTrainingConfig config(Loss loss, Optimizer optimizer) {
        return new DefaultTrainingConfig(loss)
                .optOptimizer(optimizer)
                .optDevices(Engine.getInstance().getDevices(1));
    }

    static TrainerBuilder trainer(Model model, DefaultTrainingConfig config) {
        return OnlineTrainer.of(model, config).inputs("x").labels("y");
    }

    static TrainerBuilder trainer(Model model, Optimizer optimizer) {
        return trainer(model, config(Loss.l2Loss(), optimizer));
    }
}
