package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.nn.Activation;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TrainerBuilder;
import dev.millrace.loaders.DataLoader;
import java.util.Map;

/** Trains a network on 64 floats and 10 classes from memory, with Adam, in shuffled batches of 256. A pass is one call of {@code fit}. */
final class TrainingBench {
    static final int ROWS = 200_000;
    private static final int CLASSES = 10;

    private TrainingBench() {}

    static Map<String, Race.Rate> run(Device device, int rows, Race.Plan plan, int... hidden) {
        DataLoader loader = TensorsBench.loader(Table.random(rows, 64));
        SequentialBlock network = new SequentialBlock();
        for (int units : hidden) {
            network.add(Linear.builder().setUnits(units).build()).add(Activation::relu);
        }
        try (Model model = Model.newInstance("training", device)) {
            model.setBlock(network.add(Linear.builder().setUnits(CLASSES).build()));
            var config = new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss())
                    .optOptimizer(Optimizer.adam().build())
                    .optDevices(new Device[] {device});
            TrainerBuilder trainer = OnlineTrainer.of(model, config).inputs("x").labels("label");
            return new Race(rows, plan)
                    .enter("millrace", () -> trainer.fit(loader, 1).rows())
                    .run();
        }
    }
}
