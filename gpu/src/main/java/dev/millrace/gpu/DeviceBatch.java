package dev.millrace.gpu;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import dev.millrace.loaders.Batch;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Sized;
import java.util.List;

/** One batch on a device. It is valid until the loop comes back for the next, unless it is {@linkplain #keep() kept}. */
public interface DeviceBatch extends Sized, AutoCloseable {
    /**
     * Returns an array, whose first dimension is the rows unless it is packed. It has the element type and time unit that it
     * had the first time that it was asked for in this run.
     *
     * @throws DataException naming the row, if a value is missing or has no exact form of that type
     */
    NDArray get(String name);

    /** Returns several arrays, as a DJL model takes them. */
    NDList get(List<String> names);

    /** Returns the same rows on the host, with their origins and the columns that are not numbers. They stay valid. */
    Rows rows();

    /** Returns the loader's own batch, which has {@code stateAfter()}, {@code epoch()} and {@code isFiller()}. It stays valid. For a slice, it is the whole batch. */
    Batch host();

    /**
     * Returns consecutive rows on each of the devices that {@link DeviceOptions#across} named, or else just this batch. Sizes
     * differ by at most one, and a device that would get no row gets no slice. Slices are kept and freed with their batch.
     */
    List<DeviceBatch> slices();

    /** Returns the manager that frees this batch, for temporary arrays that should go with it. */
    NDManager manager();

    /** Keeps this batch beyond the loop, until it or the user's manager is closed. It is acknowledged as usual. */
    DeviceBatch keep();

    /** Frees the arrays now. */
    @Override
    void close();
}
