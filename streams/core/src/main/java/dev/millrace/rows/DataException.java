package dev.millrace.rows;

import dev.millrace.Internal;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A row could not be read, transformed or batched. The message says where, what, and how to go on. */
public class DataException extends RuntimeException {
    private final transient @Nullable Origin origin;
    private final String problem;

    public DataException(String message) {
        this(message, null);
    }

    public DataException(String message, @Nullable Throwable cause) {
        this(message, null, message, cause);
    }

    /** Makes an exception whose message starts with the row's origin. */
    public DataException(Origin origin, String problem, @Nullable Throwable cause) {
        this(origin + ": " + problem, origin, problem, cause);
    }

    private DataException(String message, @Nullable Origin origin, String problem, @Nullable Throwable cause) {
        super(message, cause);
        this.origin = origin;
        this.problem = problem;
    }

    /** Makes an exception that names the row's place in better words than its origin has, such as by its line. */
    @Internal
    public static DataException at(Origin origin, String place, String problem, @Nullable Throwable cause) {
        return new DataException(place + ": " + problem, origin, problem, cause);
    }

    /** Returns the message without the row's place. */
    @Internal
    public String problem() {
        return problem;
    }

    /** Returns the row at fault, if it is a single one. */
    public Optional<Origin> origin() {
        return Optional.ofNullable(origin);
    }
}
