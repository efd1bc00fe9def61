package dev.millrace.gpu.internal.device;

import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.internal.djl.OwnedScalars;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.internal.run.OpenRun;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A batch and its arrays, which are copied ahead of demand or when they are asked for. */
public final class BatchOnDevice implements DeviceBatch {
    private final DevicePreparer preparer;
    private Batch host;
    private Rows rows;
    private final NDManager manager;
    private final Map<String, Copied> copied = new HashMap<>();
    private final List<BatchOnDevice> slices = new ArrayList<>();
    private final BatchOnDevice whole;
    private Extremes extremes = new Extremes();
    private boolean filled;
    private long bytes;
    volatile boolean kept;

    private record Copied(Upload.Type type, Map<String, NDArray> arrays) {}

    BatchOnDevice(DevicePreparer preparer, Batch host, Rows rows, NDManager manager, @Nullable BatchOnDevice whole) {
        this.preparer = preparer;
        this.host = host;
        this.rows = rows;
        this.manager = manager;
        this.whole = whole != null ? whole : this;
    }

    @Override
    public NDArray get(String name) {
        if (!manager.isOpen()) {
            throw new IllegalStateException(
                    "This batch was freed when the loop came back for the next one or was closed; call keep() to hold on to one");
        }
        OwnedScalars.onThisThread();
        ColumnCopy column = preparer.options.columnOf(name);
        Upload.Type asked = preparer.typesAskedFor.get(column.name);
        Copied arrays = copyOf(column);
        // A column that has only been missing has no unit yet.
        if (asked == null || (asked.unit() == null && arrays.type.unit() != null)) {
            preparer.typesAskedFor.put(column.name, arrays.type);
        }
        return requireNonNull(arrays.arrays.get(name));
    }

    @Override
    public NDList get(List<String> names) {
        return new NDList(names.stream().map(this::get).toList());
    }

    @Override
    public int size() {
        return rows.size();
    }

    @Override
    public Rows rows() {
        return rows;
    }

    @Override
    public Batch host() {
        return host;
    }

    @Override
    public List<DeviceBatch> slices() {
        return List.copyOf(parts());
    }

    List<BatchOnDevice> parts() {
        return slices.isEmpty() ? List.of(this) : List.copyOf(slices);
    }

    @Override
    public NDManager manager() {
        return manager;
    }

    @Override
    public BatchOnDevice keep() {
        whole.kept = true;
        return this;
    }

    @Override
    public void close() {
        preparer.free(whole);
    }

    /** Makes a bad record of each row that has no form as one of the arrays that the options name. Call it in order of batches. */
    public void screen() {
        while (size() > 0) {
            try {
                if (!filled) {
                    fill();
                }
                for (BatchOnDevice part : parts()) {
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

    private void noteShape(ColumnCopy column) {
        Copied arrays = copyOf(column);
        if (column.form instanceof Form.Dense && !preparer.shapes.knows(column.name)) {
            preparer.shapes.note(
                    column.name, requireNonNull(arrays.arrays.get(column.name)).getShape());
        }
    }

    /** Gives the row that a failure names to the loader's policy, and goes on without it unless that throws. */
    public void reject(DataException failure) {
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
    public <T> T withRows(Rows others, Function<BatchOnDevice, T> function) {
        try (NDManager own = manager.newSubManager()) {
            return function.apply(new BatchOnDevice(preparer, host, others, own, this));
        }
    }

    /** It covers the arrays that have been asked for. */
    public Extremes extremes() {
        return extremes;
    }

    /** Returns the values of a column's first array, without reading them from the device. */
    public double[] onHost(ColumnCopy column) {
        return new Upload(column, rows, preparer.typesAskedFor.get(column.name))
                .arrays
                .get(0)
                .toDoubles();
    }

    public boolean hasUnusualShape(String array) {
        return preparer.shapes.differs(array, get(array).getShape());
    }

    void fill() {
        List<Device> devices = preparer.options.devices;
        int count = Math.min(devices.size(), size());
        for (int i = 0; i < count; i++) {
            Rows part = rows.subList((int) ((long) i * size() / count), (int) ((i + 1L) * size() / count));
            BatchOnDevice slice = new BatchOnDevice(preparer, host, part, manager.newSubManager(devices.get(i)), this);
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

    private Copied copyOf(ColumnCopy column) {
        Upload.Type asked = preparer.typesAskedFor.get(column.name);
        Copied arrays = copied.get(column.name);
        if (arrays == null || (asked != null && !asked.equals(arrays.type))) {
            upload(List.of(column));
        }
        return requireNonNull(copied.get(column.name));
    }

    private void upload(List<ColumnCopy> columns) {
        List<Upload> uploads = new ArrayList<>(columns.size());
        List<HostArray> arrays = new ArrayList<>();
        for (ColumnCopy column : columns) {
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
