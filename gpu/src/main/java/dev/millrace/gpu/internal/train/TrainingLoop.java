package dev.millrace.gpu.internal.train;

import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.gpu.internal.device.DeviceRun;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * The one loop of training, with checkpoints, without them or in a replay. It gathers an epoch's batches into steps.
 *
 * @param sizes how many batches make each step
 * @param step takes one, and returns whether it is to be reported
 */
public record TrainingLoop(
        PrimitiveIterator.OfInt sizes, BooleanSupplier stopped, Predicate<List<BatchOnDevice>> step) {
    public static TrainingLoop of(int batchesInStep, BooleanSupplier stopped, Predicate<List<BatchOnDevice>> step) {
        return new TrainingLoop(IntStream.generate(() -> batchesInStep).iterator(), stopped, step);
    }

    /** The epoch's last step may be short. Batches that a stop leaves short of a step count for nothing, and are read again. */
    public void epoch(Learner learner, DeviceRun batches) {
        try (EngineThreads threads = learner.threads) {
            gather(learner, batches);
        }
    }

    private void gather(Learner learner, DeviceRun batches) {
        Iterator<BatchOnDevice> loop = batches.unscreened();
        for (boolean more = true; more && sizes.hasNext() && !learner.hasLostPatience(); ) {
            int wanted = sizes.nextInt();
            List<BatchOnDevice> gathered = new ArrayList<>();
            try {
                while (gathered.size() < wanted && !stopped.getAsBoolean() && loop.hasNext()) {
                    gathered.add(loop.next().keep());
                }
                more = gathered.size() == wanted;
                if ((more || (!gathered.isEmpty() && !stopped.getAsBoolean())) && step.test(gathered)) {
                    learner.reportStep(batches.run());
                }
            } finally {
                gathered.forEach(BatchOnDevice::close);
            }
        }
    }
}
