package dev.millrace.gpu;

import ai.djl.Device;
import dev.millrace.rows.Rows;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What goes to the device ahead of demand, and how. Immutable. */
public final class DeviceOptions {
    /** Copies every dense column that has no missing value, to the manager's device, with DJL's blocking copy. */
    public static final DeviceOptions DEFAULT = new DeviceOptions(List.of(), List.of(), false);

    final List<DeviceColumn> columns;
    final List<Device> devices;
    final boolean pinned;
    private final Map<String, DeviceColumn> byArray = new HashMap<>();

    private DeviceOptions(List<DeviceColumn> columns, List<Device> devices, boolean pinned) {
        this.columns = columns;
        this.devices = devices;
        this.pinned = pinned;
        columns.forEach(column -> column.arrays().forEach(array -> {
            if (byArray.put(array, column) != null) {
                throw new IllegalArgumentException("Two columns would give an array named \"" + array + "\"");
            }
        }));
    }

    /** Copies just these ahead of demand. Any other column is copied if it is asked for. */
    public static DeviceOptions of(DeviceColumn... columns) {
        return new DeviceOptions(List.of(columns), List.of(), false);
    }

    /** Gives each of these devices a slice of every batch; see {@link DeviceBatch#slices()}. */
    public DeviceOptions across(Device... each) {
        return new DeviceOptions(columns, List.of(each), pinned);
    }

    /** Copies to a GPU from pinned memory on a stream of its own, so that copies overlap training. A CPU needs no copy. */
    public DeviceOptions pinned() {
        return new DeviceOptions(columns, devices, true);
    }

    /** Returns these options with the named arrays copied ahead too, and then no others that they did not choose. */
    DeviceOptions needing(Stream<String> arrays) {
        Stream<DeviceColumn> more =
                arrays.distinct().filter(name -> !byArray.containsKey(name)).map(DeviceColumn::of);
        return new DeviceOptions(Stream.concat(columns.stream(), more).toList(), devices, pinned);
    }

    List<DeviceColumn> columnsOf(Rows rows) {
        return !columns.isEmpty()
                ? columns
                : rows.schema().names().stream()
                        .filter(name -> rows.schema().type(name).layout() != null
                                && rows.column(name).missingCount() == 0)
                        .map(DeviceColumn::of)
                        .toList();
    }

    DeviceColumn columnOf(String array) {
        DeviceColumn column = byArray.get(array);
        return column != null ? column : DeviceColumn.of(array);
    }
}
