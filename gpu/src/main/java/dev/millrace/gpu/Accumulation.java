package dev.millrace.gpu;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Gathers an epoch's batches into steps. */
final class Accumulation {
    private Accumulation() {}

    /** The epoch's last step may be short. Batches that a stop leaves short of a step count for nothing, and are read again. */
    static void steps(
            Iterator<DeviceBatch> loop, int batchesInStep, BooleanSupplier stopped, Consumer<List<DeviceBatch>> step) {
        for (boolean more = true; more; ) {
            List<DeviceBatch> gathered = new ArrayList<>();
            try {
                while (gathered.size() < batchesInStep && !stopped.getAsBoolean() && loop.hasNext()) {
                    gathered.add(loop.next().keep());
                }
                more = gathered.size() == batchesInStep;
                if (more || (!gathered.isEmpty() && !stopped.getAsBoolean())) {
                    step.accept(gathered);
                }
            } finally {
                gathered.forEach(DeviceBatch::close);
            }
        }
    }
}
