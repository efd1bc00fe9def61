package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.DataLoader;
import dev.millrace.testkit.LocalBroker;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The share of its time that a trainer with 5 ms steps waits, from its first batch on. The step keeps one core busy. */
public final class StepBench {
    private static final int STEPS = 2000;
    private static final long STEP_NANOS = 5_000_000;

    private StepBench() {}

    public static Map<String, Double> run() {
        Table table = Table.random(STEPS * Passes.BATCH_SIZE, 64);
        try (LocalBroker broker = LocalBroker.start();
                NDManager manager = NDManager.newBaseManager(Device.cpu())) {
            KafkaBench.fill(broker, table, false);
            return new TreeMap<>(Map.of(
                    "tensors waiting %",
                    waiting(TensorsBench.loader(table), manager),
                    "kafka waiting %",
                    waiting(KafkaBench.loader(broker, false), manager)));
        }
    }

    /** Counts all the time outside the steps, so freeing and acknowledging too. */
    private static double waiting(DataLoader loader, NDManager manager) {
        try (DeviceBatches batches = DeviceBatches.open(loader, manager)) {
            long outside = 0;
            long finished = 0;
            for (DeviceBatch batch : batches) {
                batch.get(List.of("x", "label"));
                long start = System.nanoTime();
                outside += finished == 0 ? 0 : start - finished;
                do {
                    finished = System.nanoTime();
                } while (finished - start < STEP_NANOS);
            }
            return 100.0 * outside / (outside + STEPS * STEP_NANOS);
        }
    }
}
