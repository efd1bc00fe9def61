package dev.millrace.streams;

import dev.millrace.internal.Shown;
import org.jspecify.annotations.Nullable;

/** A source cannot be reached, found or read. The message names it and says how to go on. */
public class SourceException extends RuntimeException {
    public SourceException(String message) {
        super(Shown.message(message));
    }

    public SourceException(String message, @Nullable Throwable cause) {
        super(Shown.message(message), cause);
    }
}
