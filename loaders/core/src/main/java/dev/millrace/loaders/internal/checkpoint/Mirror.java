package dev.millrace.loaders.internal.checkpoint;

/** Where a checkpoint folder is kept beside the trainer's own disk. */
public interface Mirror extends AutoCloseable {
    Mirror NONE = () -> {};

    /** Returns once what the folder has now is kept. */
    void upload();

    @Override
    default void close() {}
}
