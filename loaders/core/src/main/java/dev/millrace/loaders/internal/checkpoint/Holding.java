package dev.millrace.loaders.internal.checkpoint;

import dev.millrace.spi.CheckpointStore;
import java.io.IOException;

/** One trainer's hold on a store. Each change throws an {@link IllegalStateException} once another trainer has taken over. */
interface Holding extends CheckpointStore, AutoCloseable {
    /** Makes the writes and deletions so far count. */
    default void commit() throws IOException {}

    /** Throws if the store is known to be lost. It makes no request. */
    default void check() {}

    @Override
    default void close() {}

    static IllegalStateException takenOver(CheckpointStore store) {
        return new IllegalStateException(
                "Another trainer has taken over " + store
                        + ", so this one must write no more. It was started beside this one, or stood by while this one was frozen or cut off");
    }
}
