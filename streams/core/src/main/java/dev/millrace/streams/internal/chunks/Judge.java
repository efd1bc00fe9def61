package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.SourceException;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies a policy to the bad records of one loop, wherever they are found. After one failure it only fails. */
public final class Judge {
    private static final Logger LOG = LoggerFactory.getLogger(BadRecords.class);
    private static final int LOGGED = 10;

    private final BadRecords policy;
    private long count;
    private @Nullable DataException failure;

    public Judge(BadRecords policy) {
        this.policy = policy;
    }

    public static boolean isRecordsFault(@Nullable Throwable cause) {
        return !(cause instanceof Error || cause instanceof SourceException || cause instanceof InterruptedException);
    }

    /** Adds how to pass over the record, if the policy ends the run for it and could be told not to. */
    public DataException explain(DataException problem) {
        Origin origin = problem.origin().orElse(null);
        if (policy.budget() > 0 || origin == null || !isRecordsFault(problem.getCause())) {
            return problem;
        }
        return problem.advising(Stream.concat(policy.passedOver().stream(), Stream.of(origin.toString()))
                .map(text -> '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"')
                .collect(Collectors.joining(
                        ", ", "To go on without this record, set badRecords(BadRecords.FAIL.passingOver(", "))")));
    }

    /** Returns if the record is to be left out, and throws otherwise. */
    public synchronized void accept(BadRecord bad) {
        failure = failure != null ? failure : apply(bad);
        if (failure != null) {
            throw failure;
        }
    }

    private @Nullable DataException apply(BadRecord bad) {
        if (policy.passedOver().contains(bad.origin().toString())) {
            LOG.warn("Passing over a bad record: {}", bad.cause().getMessage());
        } else if (++count > policy.budget()) {
            return policy.budget() == 0
                    ? explain(bad.cause())
                    : new DataException(
                            bad.origin(),
                            bad.cause().problem() + " (one more bad record than the budget of " + policy.budget() + ")",
                            bad.cause());
        } else if (count <= LOGGED && !policy.equals(BadRecords.IGNORE)) {
            LOG.warn(
                    "Skipping a bad record{}: {}",
                    count == LOGGED ? ", the last to be logged" : "",
                    bad.cause().getMessage());
        }
        try {
            policy.handler().handle(bad);
            return null;
        } catch (Exception e) {
            return new DataException(bad.origin(), "the handler of bad records threw " + e, e);
        }
    }
}
