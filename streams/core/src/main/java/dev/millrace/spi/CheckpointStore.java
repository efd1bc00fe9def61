package dev.millrace.spi;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.List;

/**
 * A place that keeps checkpoints and their journal when the trainer's disk is gone, such as a database or an object store. Pass it to
 * {@code Checkpoints.open}. It holds files by name, and the names have only letters, digits, dots, hyphens and slashes.
 */
public interface CheckpointStore {
    /** Returns every name, in any order. */
    List<String> list() throws IOException;

    /**
     * Opens a file, for the caller to close.
     *
     * @throws NoSuchFileException if there is none of this name
     */
    InputStream read(String name) throws IOException;

    /**
     * Stores {@code size} bytes under a name, in place of what it had. Once this returns they must survive a crash. If it throws, or the
     * process dies, the name must have all of its old content or all of the new.
     */
    void write(String name, InputStream content, long size) throws IOException;

    /** Deletes a file, if there is one of this name. */
    void delete(String name) throws IOException;
}
