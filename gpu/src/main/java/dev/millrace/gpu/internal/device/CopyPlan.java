package dev.millrace.gpu.internal.device;

import ai.djl.Device;
import dev.millrace.gpu.DeviceColumn;
import dev.millrace.gpu.DeviceOptions;
import dev.millrace.rows.Rows;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Which columns are copied ahead of demand, and where to. */
public final class CopyPlan implements DeviceOptions {

    public final List<ColumnCopy> columns;
    final List<Device> devices;
    final boolean pinned;
    private final Map<String, ColumnCopy> byArray = new HashMap<>();

    public CopyPlan(List<ColumnCopy> columns, List<Device> devices, boolean pinned) {
        this.columns = columns;
        this.devices = devices;
        this.pinned = pinned;
        columns.forEach(column -> column.arrays().forEach(array -> {
            if (byArray.put(array, column) != null) {
                throw new IllegalArgumentException("Two columns would give an array named \"" + array + "\"");
            }
        }));
    }

    @Override
    public CopyPlan across(Device... each) {
        return new CopyPlan(columns, List.of(each), pinned);
    }

    @Override
    public CopyPlan pinned() {
        return new CopyPlan(columns, devices, true);
    }

    /** Returns these options with the named arrays copied ahead too, and then no others that they did not choose. */
    public CopyPlan needing(Stream<String> arrays) {
        Stream<ColumnCopy> more =
                arrays.distinct().filter(name -> !byArray.containsKey(name)).map(CopyPlan::dense);
        return new CopyPlan(Stream.concat(columns.stream(), more).toList(), devices, pinned);
    }

    List<ColumnCopy> columnsOf(Rows rows) {
        return !columns.isEmpty()
                ? columns
                : rows.schema().names().stream()
                        .filter(name -> rows.schema().type(name).layout() != null
                                && rows.column(name).missingCount() == 0)
                        .map(CopyPlan::dense)
                        .toList();
    }

    public ColumnCopy columnOf(String array) {
        ColumnCopy column = byArray.get(array);
        return column != null ? column : dense(array);
    }

    public static CopyPlan of(DeviceOptions options) {
        return (CopyPlan) options;
    }

    private static ColumnCopy dense(String column) {
        return (ColumnCopy) DeviceColumn.of(column);
    }
}
