package dev.millrace.cluster;

import dev.millrace.streams.SourceException;

/** Other nodes are missing or have died. The message names them. */
public class ClusterException extends SourceException {
    ClusterException(String message) {
        super(message);
    }
}
