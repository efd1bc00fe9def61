package dev.millrace.spi;

import java.io.IOException;
import java.util.List;

/**
 * A {@link CheckpointStore} that can create a file on condition that there is none, as S3 can. That lets a standby take over safely: a
 * trainer that has lost the store can change nothing in it, however long it was frozen. A listing must show every write that has returned.
 */
public interface ConditionalStore extends CheckpointStore {
    /** Stores a file, and returns false instead if there is one of this name. Of several callers at once, at most one succeeds. */
    boolean create(String name, byte[] content) throws IOException;

    /** Returns the names that start with this. */
    List<String> list(String prefix) throws IOException;

    @Override
    default List<String> list() throws IOException {
        return list("");
    }
}
