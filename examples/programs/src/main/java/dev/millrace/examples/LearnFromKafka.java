package dev.millrace.examples;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;

/** The README's example: learns from a topic for as long as it runs. */
public final class LearnFromKafka {
    private LearnFromKafka() {}

    record Click(float[] features, long label) {}

    /** One step of the caller's model. */
    @FunctionalInterface
    public interface Learner {
        void step(NDArray features, NDArray labels);
    }

    public static void run(String broker, NDManager manager, Learner model) {
        var clicks = KafkaSource.topic(broker, "clicks").commitAs("ctr").json(Click.class);
        var loader = DataLoader.from(clicks).shuffle(42).batchSize(256).build();

        try (var batches = DeviceBatches.open(loader, manager)) {
            for (DeviceBatch batch : batches) {
                model.step(batch.get("features"), batch.get("label"));
            }
        }
    }
}
