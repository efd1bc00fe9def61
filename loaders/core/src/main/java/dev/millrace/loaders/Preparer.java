package dev.millrace.loaders;

/**
 * Gives batches another form ahead of demand, such as tensors on a device. The run owns each result, and releases it when
 * the loop comes back for more or the epoch ends.
 */
public interface Preparer<T> {
    /** Called on worker threads, for several batches at once. If it throws, it must leave nothing to release. */
    T prepare(Batch batch);

    /** Returns the memory that a result holds. Preparing pauses once the waiting results hold the loader's prefetch bytes. */
    default long bytes(T prepared) {
        return 0;
    }

    /** Called once for each result of {@link #prepare}, on any thread. */
    void release(T prepared);
}
