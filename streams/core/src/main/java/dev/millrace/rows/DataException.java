package dev.millrace.rows;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A row could not be read, transformed or batched. The message says where, what, and how to go on. */
public class DataException extends RuntimeException {
    private final transient @Nullable Origin origin;

    public DataException(String message) {
        this(message, null);
    }

    public DataException(String message, @Nullable Throwable cause) {
        super(message, cause);
        this.origin = null;
    }

    /** Makes an exception whose message starts with the row's origin. */
    public DataException(Origin origin, String problem, @Nullable Throwable cause) {
        super(origin + ": " + problem, cause);
        this.origin = origin;
    }

    /** Returns the row at fault, if it is a single one. */
    public Optional<Origin> origin() {
        return Optional.ofNullable(origin);
    }
}
