package dev.millrace.gpu.internal.device;

import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.gpu.internal.djl.OwnedScalars;
import dev.millrace.loaders.Run;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A run whose batches go to a device. */
public final class DeviceRun implements DeviceBatches {
    private final Run run;
    public final DevicePreparer preparer;

    public DeviceRun(Run run, NDManager manager, CopyPlan options, Copier copier) {
        this.run = run;
        preparer = new DevicePreparer(manager, run, options, copier);
    }

    /** Closes the run if it fails. */
    public static DeviceRun of(Run run, NDManager manager, CopyPlan options) {
        try {
            List<Device> devices = Stream.concat(Stream.of(manager.getDevice()), options.devices.stream())
                    .toList();
            devices.forEach(device -> Devices.require(manager.getEngine(), device));
            if (devices.stream().allMatch(Device.cpu()::equals)) {
                Devices.warnOfIdleGpu();
            }

            return new DeviceRun(run, manager, options, options.copierFor(devices));
        } catch (RuntimeException e) {
            run.close();
            throw e;
        }
    }

    @Override
    public Run run() {
        return run;
    }

    @Override
    public Iterator<DeviceBatch> iterator() {
        return new Screened(unscreened());
    }

    /** Returns the next epoch for a loop that calls {@link BatchOnDevice#screen} itself. */
    public Iterator<BatchOnDevice> unscreened() {
        return run.iterator(preparer);
    }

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
        private final Iterator<BatchOnDevice> staged;
        private @Nullable BatchOnDevice next;
        private boolean ready;

        Screened(Iterator<BatchOnDevice> staged) {
            this.staged = staged;
        }

        /** A batch that fails stays the next one, since coming back for another would acknowledge it. */
        @Override
        public boolean hasNext() {
            while (!ready && (next != null || staged.hasNext())) {
                BatchOnDevice batch = next != null ? next : staged.next();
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
