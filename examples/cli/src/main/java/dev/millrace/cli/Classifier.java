package dev.millrace.cli;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.Activation;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;

/** A network with one hidden layer, trained by Adam. */
public final class Classifier implements AutoCloseable {
    private static final int HIDDEN_UNITS = 128;

    private final Model model;
    private final Trainer trainer;

    public Classifier(int features, int classes) {
        model = newModel(classes);
        trainer = model.newTrainer(config(model));
        trainer.initialize(new Shape(1, features));
    }

    /** Returns the network, with no weights yet. */
    public static Model newModel(int classes) {
        Model model = Model.newInstance("classifier");
        model.setBlock(new SequentialBlock()
                .add(Linear.builder().setUnits(HIDDEN_UNITS).build())
                .add(Activation::relu)
                .add(Linear.builder().setUnits(classes).build()));
        return model;
    }

    public static DefaultTrainingConfig config(Model model) {
        return new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss())
                .optOptimizer(Optimizer.adam().build())
                .optDevices(new Device[] {model.getNDManager().getDevice()});
    }

    public NDManager manager() {
        return model.getNDManager();
    }

    /** Takes one step and returns its loss. */
    public float learn(NDArray features, NDArray labels) {
        NDArray loss;
        try (GradientCollector gradients = trainer.newGradientCollector()) {
            loss = trainer.getLoss().evaluate(new NDList(labels), trainer.forward(new NDList(features)));
            gradients.backward(loss);
        }
        trainer.step();
        return loss.getFloat();
    }

    public long countCorrect(NDArray features, NDArray labels) {
        NDArray scores = trainer.evaluate(new NDList(features)).head();
        return scores.argMax(1).eq(labels).countNonzero().getLong();
    }

    @Override
    public void close() {
        trainer.close();
        model.close();
    }
}
