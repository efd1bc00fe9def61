package dev.millrace.gpu;

import ai.djl.ndarray.NDManager;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import java.util.Iterator;

/**
 * A loader's batches as NDArrays, which are filled ahead of demand within the loader's prefetch bounds.
 *
 * <pre>{@code
 * try (var batches = DeviceBatches.open(loader, manager)) {
 *     for (DeviceBatch batch : batches) {
 *         step(batch.get("features"), batch.get("label"));
 *     }
 * }
 * }</pre>
 *
 * <p>Each loop is the next epoch. When a loop comes back for more, it acknowledges the batch before and frees its arrays,
 * along with every array computed from them. Closing the manager closes this too.
 */
public final class DeviceBatches implements Iterable<DeviceBatch>, AutoCloseable {
    private final Run run;
    final DeviceStaging staging;

    private DeviceBatches(Run run, NDManager manager) {
        this.run = run;
        staging = new DeviceStaging(manager, run);
    }

    /** Opens the loader at epoch 0. */
    public static DeviceBatches open(DataLoader loader, NDManager manager) {
        return of(loader.open(), manager);
    }

    /** Takes over an open run, and closes it when this is closed. */
    public static DeviceBatches of(Run run, NDManager manager) {
        try {
            return new DeviceBatches(run, manager);
        } catch (RuntimeException e) {
            run.close();
            throw e;
        }
    }

    /** Returns the run that delivers the batches. */
    public Run run() {
        return run;
    }

    @Override
    public Iterator<DeviceBatch> iterator() {
        return run.iterator(staging);
    }

    /** Closes the run, as {@link Run#close()} describes, and frees every batch. */
    @Override
    public void close() {
        try {
            run.close();
        } finally {
            staging.detachWhenIdle();
        }
    }
}
