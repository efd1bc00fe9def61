package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.internal.CudaRuntime;
import dev.millrace.gpu.internal.djl.OwnedScalars;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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
public final class DeviceBatches implements Iterable<DeviceBatch>, AutoCloseable {
    private final Run run;
    final DevicePreparer preparer;

    DeviceBatches(Run run, NDManager manager, DeviceOptions options, Copier copier) {
        this.run = run;
        preparer = new DevicePreparer(manager, run, options, copier);
    }

    /** Opens the loader at epoch 0, with the default options. */
    public static DeviceBatches open(DataLoader loader, NDManager manager) {
        return open(loader, manager, DeviceOptions.DEFAULT);
    }

    /**
     * Opens the loader at epoch 0.
     *
     * @throws IllegalStateException if a device is not there, saying what to install
     */
    public static DeviceBatches open(DataLoader loader, NDManager manager, DeviceOptions options) {
        return of(loader.open(), manager, options);
    }

    /** Takes over an open run, such as a resumed one, and closes it when this is closed. */
    public static DeviceBatches of(Run run, NDManager manager, DeviceOptions options) {
        try {
            List<Device> devices = Stream.concat(Stream.of(manager.getDevice()), options.devices.stream())
                    .toList();
            devices.forEach(device -> Devices.require(manager.getEngine(), device));
            if (devices.stream().allMatch(Device.cpu()::equals)) {
                Devices.warnOfIdleGpu();
            }
            boolean pinned = options.pinned && devices.stream().allMatch(Device::isGpu);
            return new DeviceBatches(
                    run, manager, options, pinned ? new PinnedCopier(new CudaRuntime()) : Copier.BLOCKING);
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
        return new Screened(unscreened());
    }

    /** Returns the next epoch for a loop that calls {@link DeviceBatch#screen} itself. */
    Iterator<DeviceBatch> unscreened() {
        return run.iterator(preparer);
    }

    /** Closes the run, as {@link Run#close()} describes, and frees every batch that was not kept. */
    @Override
    public void close() {
        try (preparer.copier) {
            run.close();
        } finally {
            preparer.detachWhenIdle();
        }
    }

    /** Passes over a batch of which no row is left. */
    private static final class Screened implements Iterator<DeviceBatch> {
        private final Iterator<DeviceBatch> staged;
        private @Nullable DeviceBatch next;
        private boolean ready;

        Screened(Iterator<DeviceBatch> staged) {
            this.staged = staged;
        }

        /** A batch that fails stays the next one, since coming back for another would acknowledge it. */
        @Override
        public boolean hasNext() {
            while (!ready && (next != null || staged.hasNext())) {
                DeviceBatch batch = next != null ? next : staged.next();
                next = batch;
                batch.screen();
                ready = batch.size() > 0;
                next = ready ? batch : null;
            }
            return ready;
        }

        @Override
        public DeviceBatch next() {
            if (!hasNext()) {
                throw new NoSuchElementException("The epoch has ended");
            }
            OwnedScalars.onThisThread();
            DeviceBatch batch = requireNonNull(next);
            next = null;
            ready = false;
            return batch;
        }
    }
}
