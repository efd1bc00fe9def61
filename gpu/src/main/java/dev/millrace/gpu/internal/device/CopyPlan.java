package dev.millrace.gpu.internal.device;

import ai.djl.Device;
import dev.millrace.gpu.DeviceColumn;
import dev.millrace.gpu.DeviceOptions;
import dev.millrace.gpu.internal.CudaRuntime;
import dev.millrace.rows.Rows;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which columns are copied ahead of demand, and where to. */
public final class CopyPlan implements DeviceOptions {

    public final List<ColumnCopy> columns;
    final List<Device> devices;
    private final Route route;
    private final Map<String, ColumnCopy> byArray = new HashMap<>();

    /** How arrays reach a GPU. */
    public enum Route {
        FASTEST,
        PINNED,
        BLOCKING
    }

    public CopyPlan(List<ColumnCopy> columns, List<Device> devices, Route route) {
        this.columns = columns;
        this.devices = devices;
        this.route = route;
        columns.forEach(column -> column.arrays().forEach(array -> {
            if (byArray.put(array, column) != null) {
                throw new IllegalArgumentException("Two columns would give an array named \"" + array + "\"");
            }
        }));
    }

    @Override
    public CopyPlan across(Device... each) {
        return new CopyPlan(columns, List.of(each), route);
    }

    @Override
    public CopyPlan pinned() {
        return new CopyPlan(columns, devices, Route.PINNED);
    }

    @Override
    public CopyPlan blocking() {
        return new CopyPlan(columns, devices, Route.BLOCKING);
    }

    /** PyTorch has a CUDA runtime of its own inside, so a GPU can work where the system has none to pin memory with. */
    Copier copierFor(List<Device> targets) {
        boolean pins = targets.stream().allMatch(Device::isGpu)
                && (route == Route.PINNED || (route == Route.FASTEST && Devices.canLoad(CudaRuntime.LIBRARY)));
        return pins ? new PinnedCopier(new CudaRuntime(), PinnedCopier.LARGEST_BATCH) : Copier.BLOCKING;
    }

    /** Returns these options with the named arrays copied ahead too, and then no others that they did not choose. */
    public CopyPlan needing(Stream<String> arrays) {
        Stream<ColumnCopy> more =
                arrays.distinct().filter(name -> !byArray.containsKey(name)).map(CopyPlan::dense);
        return new CopyPlan(Stream.concat(columns.stream(), more).toList(), devices, route);
    }

    public CopyPlan without(@Nullable String column) {
        return new CopyPlan(
                columns.stream().filter(each -> !each.name.equals(column)).toList(), devices, route);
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
