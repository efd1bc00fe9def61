package dev.millrace.cluster;

import dev.millrace.loaders.DataLoader;

/**
 * A loader that a trainer and its workers each build from their own copy of the code. {@code millrace worker} finds
 * implementations through {@link java.util.ServiceLoader}.
 */
public interface NamedPipeline {
    String name();

    /** Change it whenever a step's code changes. A worker with another version is refused. */
    String version();

    /** On a worker, only the dataset and the steps are used. */
    DataLoader loader();
}
