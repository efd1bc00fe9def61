package dev.millrace.streams;

import org.jspecify.annotations.Nullable;

/** A source cannot be reached, found or read. The message names it and says how to go on. */
public class SourceException extends RuntimeException {
    public SourceException(String message) {
        super(message);
    }

    public SourceException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
