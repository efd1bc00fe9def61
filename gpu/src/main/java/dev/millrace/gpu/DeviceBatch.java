package dev.millrace.gpu;

import dev.millrace.loaders.internal.run.OpenRun;
import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.internal.djl.OwnedScalars;
import dev.millrace.loaders.Batch;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Sized;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One batch on a device. It is valid until the loop comes back for the next, unless it is {@linkplain #keep() kept}. */
public final class DeviceBatch implements Sized, AutoCloseable {
    private final DevicePreparer preparer;
    private Batch host;
    private Rows rows;
    private final NDManager manager;
    private final Map<String, Copied> copied = new HashMap<>();
    private final List<DeviceBatch> slices = new ArrayList<>();
    private final DeviceBatch whole;
    private Extremes extremes = new Extremes();
    private boolean filled;
    private long bytes;
    volatile boolean kept;

    private record Copied(Upload.Type type, Map<String, NDArray> arrays) {}

    DeviceBatch(DevicePreparer preparer, Batch host, Rows rows, NDManager manager, @Nullable DeviceBatch whole) {
        this.preparer = preparer;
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
        OwnedScalars.onThisThread();
        DeviceColumn column = preparer.options.columnOf(name);
        Upload.Type asked = preparer.typesAskedFor.get(column.name);
        Copied arrays = copyOf(column);
        // A column that has only been missing has no unit yet.
        if (asked == null || (asked.unit() == null && arrays.type.unit() != null)) {
            preparer.typesAskedFor.put(column.name, arrays.type);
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
        preparer.free(whole);
    }

    /** Makes a bad record of each row that has no form as one of the arrays that the options name. Call it in order of batches. */
    void screen() {
        while (size() > 0) {
            try {
                if (!filled) {
                    fill();
                }
                for (DeviceBatch part : slices()) {
                    preparer.options.columns.forEach(part::noteShape);
                }
                return;
            } catch (DataException e) {
                reject(preparer.options.columns.stream()
                        .filter(column -> column.form instanceof Form.Dense)
                        .flatMap(column -> preparer.shapes.findOdd(rows, column.name).stream())
                        .findFirst()
                        .orElse(e));
            }
        }
    }

    private void noteShape(DeviceColumn column) {
        Copied arrays = copyOf(column);
        if (column.form instanceof Form.Dense && !preparer.shapes.knows(column.name)) {
            preparer.shapes.note(
                    column.name, requireNonNull(arrays.arrays.get(column.name)).getShape());
        }
    }

    /** Gives the row that a failure names to the loader's policy, and goes on without it unless that throws. */
    void reject(DataException failure) {
        host = OpenRun.of(preparer.run).reject(host, failure);
        rows = host.rows();
        clear();
    }

    /** Frees whatever has been copied. */
    void clear() {
        manager.getManagedArrays().forEach(NDArray::close);
        slices.forEach(slice -> slice.manager.close());
        slices.clear();
        copied.clear();
        extremes = new Extremes();
        filled = false;
    }

    /** Applies a function to other rows on the same device, which are freed afterwards. */
    <T> T withRows(Rows others, Function<DeviceBatch, T> function) {
        try (NDManager own = manager.newSubManager()) {
            return function.apply(new DeviceBatch(preparer, host, others, own, this));
        }
    }

    /** It covers the arrays that have been asked for. */
    Extremes extremes() {
        return extremes;
    }

    /** Returns the values of a column's first array, without reading them from the device. */
    double[] onHost(DeviceColumn column) {
        return new Upload(column, rows, preparer.typesAskedFor.get(column.name))
                .arrays
                .get(0)
                .toDoubles();
    }

    boolean hasUnusualShape(String array) {
        return preparer.shapes.differs(array, get(array).getShape());
    }

    void fill() {
        List<Device> devices = preparer.options.devices;
        int count = Math.min(devices.size(), size());
        for (int i = 0; i < count; i++) {
            Rows part = rows.subList((int) ((long) i * size() / count), (int) ((i + 1L) * size() / count));
            DeviceBatch slice = new DeviceBatch(preparer, host, part, manager.newSubManager(devices.get(i)), this);
            slices.add(slice);
            slice.upload(preparer.options.columnsOf(part));
            bytes += slice.bytes;
        }
        if (devices.isEmpty()) {
            upload(preparer.options.columnsOf(rows));
        }
        filled = true;
    }

    long bytes() {
        return bytes;
    }

    private Copied copyOf(DeviceColumn column) {
        Upload.Type asked = preparer.typesAskedFor.get(column.name);
        Copied arrays = copied.get(column.name);
        if (arrays == null || (asked != null && !asked.equals(arrays.type))) {
            upload(List.of(column));
        }
        return requireNonNull(copied.get(column.name));
    }

    private void upload(List<DeviceColumn> columns) {
        List<Upload> uploads = new ArrayList<>(columns.size());
        List<HostArray> arrays = new ArrayList<>();
        for (DeviceColumn column : columns) {
            Upload upload = new Upload(column, rows, preparer.typesAskedFor.get(column.name));
            uploads.add(upload);
            arrays.addAll(upload.arrays);
            bytes += upload.bytes();
        }
        if (preparer.watchesExtremes) {
            arrays.replaceAll(extremes::watching);
        }
        List<NDArray> copies = preparer.copier.copy(manager, arrays);
        int at = 0;
        for (Upload upload : uploads) {
            copied.put(
                    upload.how.name,
                    new Copied(upload.type, upload.finish(copies.subList(at, at + upload.arrays.size()))));
            at += upload.arrays.size();
        }
    }
}
