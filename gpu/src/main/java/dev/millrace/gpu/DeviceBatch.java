package dev.millrace.gpu;

import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import dev.millrace.loaders.Batch;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Sized;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One batch on a device. It is valid until the loop comes back for the next, unless it is {@linkplain #keep() kept}. */
public final class DeviceBatch implements Sized, AutoCloseable {
    private final DeviceStaging staging;
    private final Batch host;
    private final Rows rows;
    private final NDManager manager;
    private final Map<String, Copied> copied = new HashMap<>();
    private final List<DeviceBatch> slices = new ArrayList<>();
    private final DeviceBatch whole;
    private long bytes;
    volatile boolean kept;

    private record Copied(Upload.Type type, Map<String, NDArray> arrays) {}

    DeviceBatch(DeviceStaging staging, Batch host, Rows rows, NDManager manager, @Nullable DeviceBatch whole) {
        this.staging = staging;
        this.host = host;
        this.rows = rows;
        this.manager = manager;
        this.whole = whole != null ? whole : this;
    }

    /**
     * Returns an array, whose first dimension is the rows unless it is packed. It has the element type and time unit that it
     * had the first time that it was asked for in this run.
     *
     * @throws DataException naming the row, if a value is missing or has no exact form of that type
     */
    public NDArray get(String name) {
        if (!manager.isOpen()) {
            throw new IllegalStateException(
                    "This batch was freed when the loop came back for the next one or was closed; call keep() to hold on to one");
        }
        DeviceColumn column = staging.options.columnOf(name);
        Upload.Type asked = staging.typesAskedFor.get(column.name);
        Copied arrays = copied.get(column.name);
        if (arrays == null || (asked != null && !asked.equals(arrays.type))) {
            upload(List.of(column));
            arrays = requireNonNull(copied.get(column.name));
        }
        // A column that has only been missing has no unit yet.
        if (asked == null || (asked.unit() == null && arrays.type.unit() != null)) {
            staging.typesAskedFor.put(column.name, arrays.type);
        }
        return requireNonNull(arrays.arrays.get(name));
    }

    /** Returns several arrays, as a DJL model takes them. */
    public NDList get(List<String> names) {
        return new NDList(names.stream().map(this::get).toList());
    }

    @Override
    public int size() {
        return rows.size();
    }

    /** Returns the same rows on the host, with their origins and the columns that are not numbers. They stay valid. */
    public Rows rows() {
        return rows;
    }

    /** Returns the batch that this is, or is a slice of. It stays valid. */
    public Batch host() {
        return host;
    }

    /**
     * Returns consecutive rows on each of the devices that {@link DeviceOptions#across} named, or else just this batch. Sizes
     * differ by at most one, and a device that would get no row gets no slice. Slices are kept and freed with their batch.
     */
    public List<DeviceBatch> slices() {
        return slices.isEmpty() ? List.of(this) : List.copyOf(slices);
    }

    /** Returns the manager that frees this batch, for temporary arrays that should go with it. */
    public NDManager manager() {
        return manager;
    }

    /** Keeps this batch beyond the loop, until it or the user's manager is closed. It is acknowledged as usual. */
    public DeviceBatch keep() {
        whole.kept = true;
        return this;
    }

    /** Frees the arrays now. */
    @Override
    public void close() {
        staging.free(whole);
    }

    void fill() {
        List<Device> devices = staging.options.devices;
        int count = Math.min(devices.size(), size());
        for (int i = 0; i < count; i++) {
            Rows part = rows.subList((int) ((long) i * size() / count), (int) ((i + 1L) * size() / count));
            DeviceBatch slice = new DeviceBatch(staging, host, part, manager.newSubManager(devices.get(i)), this);
            slices.add(slice);
            slice.upload(staging.options.columnsOf(part));
            bytes += slice.bytes;
        }
        if (devices.isEmpty()) {
            upload(staging.options.columnsOf(rows));
        }
    }

    long bytes() {
        return bytes;
    }

    private void upload(List<DeviceColumn> columns) {
        List<Upload> uploads = new ArrayList<>(columns.size());
        List<HostArray> arrays = new ArrayList<>();
        for (DeviceColumn column : columns) {
            Upload upload = new Upload(column, rows, staging.typesAskedFor.get(column.name));
            uploads.add(upload);
            arrays.addAll(upload.arrays);
            bytes += upload.bytes();
        }
        List<NDArray> copies = staging.copier.copy(manager, arrays);
        int at = 0;
        for (Upload upload : uploads) {
            copied.put(
                    upload.how.name,
                    new Copied(upload.type, upload.finish(copies.subList(at, at + upload.arrays.size()))));
            at += upload.arrays.size();
        }
    }
}
