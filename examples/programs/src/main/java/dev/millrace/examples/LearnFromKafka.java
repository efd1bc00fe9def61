package dev.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.GradientCollector;
import ai.djl.training.Trainer;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.testkit.LocalBroker;
import java.util.stream.IntStream;

/** A DJL training loop of your own, over a topic. Kafka's commit follows what has been trained. */
public final class LearnFromKafka {
    private static final int STEPS = 200;

    private LearnFromKafka() {}

    record Click(float[] features, float label) {}

    public static void main(String[] args) {
        try (LocalBroker broker = LocalBroker.start();
                Model model = Model.newInstance("clicks")) {
            broker.createTopic("clicks", 1);
            broker.produce(
                    "clicks",
                    IntStream.range(0, 256 * STEPS)
                            .mapToObj(n -> "{\"features\":[%s,%s],\"label\":%s}"
                                    .formatted(n % 2, n % 3, n % 2)
                                    .getBytes(UTF_8))
                            .toList());
            model.setBlock(Linear.builder().setUnits(1).build());
            var config = new DefaultTrainingConfig(Loss.sigmoidBinaryCrossEntropyLoss())
                    .optOptimizer(Optimizer.sgd()
                            .setLearningRateTracker(Tracker.fixed(1f))
                            .build())
                    .optDevices(new Device[] {model.getNDManager().getDevice()});
            try (Trainer trainer = model.newTrainer(config)) {
                trainer.initialize(new Shape(1, 2));
                learn(broker.bootstrap(), trainer);
            }
            System.out.println("Committed: " + broker.committed("ctr", "clicks"));
        }
    }

    /** Without {@code untilEnd()}, this would go on for as long as records come. */
    private static void learn(String broker, Trainer trainer) {
        var clicks =
                KafkaSource.topic(broker, "clicks").commitAs("ctr").untilEnd().json(Click.class);
        var loader = DataLoader.from(clicks).shuffle(42).batchSize(256).build();

        int steps = 0;
        try (var batches = DeviceBatches.open(loader, trainer.getManager())) {
            for (DeviceBatch batch : batches) {
                NDArray loss;
                try (GradientCollector gradients = trainer.newGradientCollector()) {
                    NDList scores = trainer.forward(new NDList(batch.get("features")));
                    loss = trainer.getLoss().evaluate(new NDList(batch.get("label")), scores);
                    gradients.backward(loss);
                }
                trainer.step();
                if (++steps % 50 == 0) {
                    System.out.println("Step " + steps + ": loss " + loss.getFloat());
                }
            }
        }
    }
}
