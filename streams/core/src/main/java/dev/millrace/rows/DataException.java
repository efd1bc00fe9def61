package dev.millrace.rows;

import dev.millrace.internal.Shown;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A row could not be read, transformed or batched. The message says where, what, and how to go on. It is one line, with control characters escaped and long values cut. */
public class DataException extends RuntimeException {
    private final transient @Nullable Origin origin;
    private final String problem;

    public DataException(String message) {
        this(message, null);
    }

    public DataException(String message, @Nullable Throwable cause) {
        this("", null, message, cause);
    }

    /** Makes an exception whose message starts with the row's origin. */
    public DataException(Origin origin, String problem, @Nullable Throwable cause) {
        this(origin + ": ", origin, problem, cause);
    }

    private DataException(String place, @Nullable Origin origin, String problem, @Nullable Throwable cause) {
        super(Shown.message(place) + Shown.message(problem), cause);
        this.origin = origin;
        this.problem = Shown.message(problem);
    }

    private DataException(DataException original, String advice) {
        super(original.getMessage() + ". " + Shown.message(advice), original.getCause());
        origin = original.origin;
        problem = original.problem;
        setStackTrace(original.getStackTrace());
    }

    /** Returns the same exception with one more sentence. */
    public DataException advising(String advice) {
        return new DataException(this, advice);
    }

    /** Makes an exception that names the row's place in better words than its origin has, such as by its line. */
    public static DataException at(Origin origin, String place, String problem, @Nullable Throwable cause) {
        return new DataException(place + ": ", origin, problem, cause);
    }

    /** Returns the message without the row's place. */
    public String problem() {
        return problem;
    }

    /** Returns the row at fault, if it is a single one. */
    public Optional<Origin> origin() {
        return Optional.ofNullable(origin);
    }
}
