package dev.millrace.gpu;

import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.internal.device.CopyPlan;
import dev.millrace.gpu.internal.device.DeviceRun;
import dev.millrace.loaders.CombinedRun;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import java.util.Map;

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
 * along with the results of operations that had one of them on the left. Closing the manager closes this too.
 */
public interface DeviceBatches extends Iterable<DeviceBatch>, AutoCloseable {
    /** Opens the loader at epoch 0, with the default options. */
    static DeviceBatches open(DataLoader loader, NDManager manager) {
        return open(loader, manager, DeviceOptions.DEFAULT);
    }

    /**
     * Opens the loader at epoch 0.
     *
     * @throws IllegalStateException if a device is not there, saying what to install
     */
    static DeviceBatches open(DataLoader loader, NDManager manager, DeviceOptions options) {
        return of(loader.open(), manager, options);
    }

    /** Takes over an open run, such as a resumed one, and closes it when this is closed. */
    static DeviceBatches of(Run run, NDManager manager, DeviceOptions options) {
        return DeviceRun.of(run, manager, CopyPlan.of(options));
    }

    /** Returns the steps of several loaders, with each batch on the device. Closing the run frees them. */
    static Iterable<Map<String, DeviceBatch>> ofEach(CombinedRun run, NDManager manager) {
        return run.<DeviceBatch, DeviceBatches>in(each -> of(each, manager, DeviceOptions.DEFAULT), DeviceBatch::host);
    }

    /** Returns the run that delivers the batches. */
    Run run();

    /** Closes the run, as {@link Run#close()} describes, and frees every batch that was not kept. */
    @Override
    void close();
}
