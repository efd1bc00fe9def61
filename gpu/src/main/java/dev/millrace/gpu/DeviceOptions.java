package dev.millrace.gpu;

import ai.djl.Device;
import dev.millrace.gpu.internal.device.ColumnCopy;
import dev.millrace.gpu.internal.device.CopyPlan;
import java.util.List;
import java.util.stream.Stream;

/** What goes to the device ahead of demand, and how. Immutable. */
public interface DeviceOptions {
    /** Copies every dense column that has no missing value, to the manager's device, with DJL's blocking copy. */
    DeviceOptions DEFAULT = of();

    /** Copies just these ahead of demand. Any other column is copied if it is asked for. */
    static DeviceOptions of(DeviceColumn... columns) {
        return new CopyPlan(Stream.of(columns).map(ColumnCopy.class::cast).toList(), List.of(), false);
    }

    /** Gives each of these devices a slice of every batch; see {@link DeviceBatch#slices()}. */
    DeviceOptions across(Device... each);

    /** Copies to a GPU from pinned memory on a stream of its own, so that copies overlap training. A CPU needs no copy. */
    DeviceOptions pinned();
}
