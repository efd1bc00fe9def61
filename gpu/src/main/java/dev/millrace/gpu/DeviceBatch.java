package dev.millrace.gpu;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.internal.ElementTypes;
import dev.millrace.loaders.Batch;
import dev.millrace.rows.Column;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Sized;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/** One batch on a device. It is valid until the loop comes back for the next. */
public final class DeviceBatch implements Sized, AutoCloseable {
    private final Batch host;
    private final NDManager manager;
    private final Map<String, ElementType> typesAskedFor;
    private final Map<String, NDArray> arrays = new HashMap<>();

    private final Consumer<DeviceBatch> onClose;
    volatile boolean kept;

    DeviceBatch(Batch host, NDManager manager, Map<String, ElementType> typesAskedFor, Consumer<DeviceBatch> onClose) {
        this.onClose = onClose;
        this.host = host;
        this.manager = manager;
        this.typesAskedFor = typesAskedFor;
        for (String name : host.schema().names()) {
            Column column = host.column(name);
            if (column.type().layout() != null && column.missingCount() == 0) {
                arrays.put(name, upload(name, column));
            }
        }
    }

    /**
     * Returns a column as an array whose first dimension is the rows. It has the element type that it had the first time
     * that it was asked for in this run.
     *
     * @throws DataException naming the row, if a value is missing or has no exact form of that type
     */
    public NDArray get(String name) {
        if (!manager.isOpen()) {
            throw new IllegalStateException(
                    "This batch was freed when the loop came back for the next one or was closed");
        }
        NDArray array = arrays.get(name);
        ElementType asked = typesAskedFor.get(name);
        if (array == null || (asked != null && array.getDataType() != ElementTypes.dataType(asked))) {
            array = upload(name, host.column(name));
            arrays.put(name, array);
        }
        if (asked == null) {
            typesAskedFor.put(name, ElementTypes.of(array.getDataType()));
        }
        return array;
    }

    @Override
    public int size() {
        return host.size();
    }

    /** Returns the same rows on the host, with their origins and the columns that are not numbers. It stays valid. */
    public Batch host() {
        return host;
    }

    /** Returns the manager that frees this batch, for temporary arrays that should go with it. */
    public NDManager manager() {
        return manager;
    }

    /** Keeps this batch beyond the loop, until it or the user's manager is closed. It is acknowledged as usual. */
    public DeviceBatch keep() {
        kept = true;
        return this;
    }

    /** Frees the arrays now. */
    @Override
    public void close() {
        onClose.accept(this);
    }

    void release() {
        manager.close();
    }

    private NDArray upload(String name, Column column) {
        return Uploads.upload(manager, name, column, typesAskedFor.get(name));
    }
}
