package dev.millrace.gpu;

import ai.djl.Device;
import dev.millrace.gpu.internal.device.ColumnCopy;
import dev.millrace.gpu.internal.device.CopyPlan;
import java.util.List;
import java.util.stream.Stream;

/** What goes to the device ahead of demand, and how. Immutable. */
public interface DeviceOptions {
    /** Copies every dense column that has no missing value, to the manager's device. */
    DeviceOptions DEFAULT = of();

    /** Copies just these ahead of demand. Any other column is copied if it is asked for. */
    static DeviceOptions of(DeviceColumn... columns) {
        return new CopyPlan(Stream.of(columns).map(ColumnCopy.class::cast).toList(), List.of(), CopyPlan.Route.FASTEST);
    }

    /** Gives each of these devices a slice of every batch; see {@link DeviceBatch#slices()}. */
    DeviceOptions across(Device... each);

    /** Insists on what is the default wherever the CUDA runtime is found: copying to a GPU from pinned memory, so that copies overlap training. */
    DeviceOptions pinned();

    /** Copies with DJL's own call, which pins no memory and queues behind the trainer's kernels. */
    DeviceOptions blocking();
}
