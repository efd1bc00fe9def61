package dev.millrace.loaders.internal.checkpoint;

import java.nio.file.Path;

/** A checkpoint folder, and wherever it is kept beside the trainer's own disk. */
public interface Mirror extends AutoCloseable {
    /** The name of the snapshot that is kept with the checkpoints. */
    String SNAPSHOT = "model.zip";

    Path folder();

    /** Returns once what the folder has now is kept. */
    default void upload() {}

    /** Throws if another trainer is known to have taken over. */
    default void check() {}

    @Override
    default void close() {}
}
