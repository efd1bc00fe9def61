package dev.millrace.streams;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import dev.millrace.Internal;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a loader does with a {@link BadRecord}. Unless it fails, the record counts as done and is in the run's statistics. An
 * {@link Error} or a {@link SourceException} is no fault of the record, and always fails.
 */
public final class BadRecords {
    /** Ends the run at the first, after the rows before it. This is the default. */
    public static final BadRecords FAIL = new BadRecords(0, bad -> {}, List.of());

    /** Skips any number without a word. It is for looking at rows that will be read again under another policy. */
    public static final BadRecords IGNORE = new BadRecords(Long.MAX_VALUE, bad -> {}, List.of());

    private static final Logger LOG = LoggerFactory.getLogger(BadRecords.class);
    private static final int LOGGED = 10;

    private final long budget;
    private final Handler handler;
    private final List<String> passedOver;

    /** Takes bad records one at a time. If it throws, the run fails and the record is not committed. */
    @FunctionalInterface
    public interface Handler {
        void handle(BadRecord record) throws Exception;
    }

    private BadRecords(long budget, Handler handler, List<String> passedOver) {
        this.budget = budget;
        this.handler = handler;
        this.passedOver = passedOver;
    }

    /** Skips up to this many in one loop over a run, logging the first few, and fails at the next. */
    public static BadRecords skip(long budget) {
        if (budget < 1) {
            throw new IllegalArgumentException("The budget must be at least 1 record, got " + budget);
        }
        return new BadRecords(budget, FAIL.handler, List.of());
    }

    /** Gives each to a handler before its offset can be committed. After a restart, it may get one again. */
    public static BadRecords handle(Handler handler) {
        return new BadRecords(Long.MAX_VALUE, handler, List.of());
    }

    /**
     * Returns this policy, except that these records are skipped if they are bad, outside any budget.
     *
     * @param origins as an error names them, such as {@code "topic clicks, partition 2, offset 81"}
     */
    public BadRecords passingOver(String... origins) {
        return origins.length == 0
                ? this
                : new BadRecords(
                        budget,
                        handler,
                        Stream.concat(passedOver.stream(), Stream.of(origins)).toList());
    }

    /** Adds how to pass over the record, if this policy ends the run for it and could be told not to. */
    @Internal
    public DataException explain(DataException failure) {
        Origin origin = failure.origin().orElse(null);
        if (budget > 0 || origin == null || !isRecordsFault(failure.getCause())) {
            return failure;
        }
        return failure.advising(Stream.concat(passedOver.stream(), Stream.of(origin.toString()))
                .map(text -> '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"')
                .collect(Collectors.joining(
                        ", ", "To go on without this record, set badRecords(BadRecords.FAIL.passingOver(", "))")));
    }

    /** Starts applying this policy to one loop over a run. */
    @Internal
    public Judge newJudge() {
        return new Judge();
    }

    /** Applies the policy to the bad records of one loop, wherever they are found. After one failure it only fails. */
    @Internal
    public final class Judge {
        private long count;
        private @Nullable DataException failure;

        private Judge() {}

        /**
         * Returns the stage for the bad records that chunks have collected. It belongs after the last stage that can find one, and
         * {@code workers} should have one thread.
         */
        public <T> Flow<Chunk<T>, Chunk<T>, NotUsed> stage(Workers workers) {
            return OrderedParallel.on(
                    workers,
                    "bad records",
                    chunk -> {
                        chunk.badRecords().forEach(this::accept);
                        return chunk;
                    },
                    chunk -> chunk.badRecords().isEmpty());
        }

        /** Returns if the record is to be left out, and throws otherwise. */
        public synchronized void accept(BadRecord bad) {
            failure = failure != null ? failure : apply(bad);
            if (failure != null) {
                throw failure;
            }
        }

        private @Nullable DataException apply(BadRecord bad) {
            if (passedOver.contains(bad.origin().toString())) {
                LOG.warn("Passing over a bad record: {}", bad.cause().getMessage());
            } else if (++count > budget) {
                return budget == 0
                        ? explain(bad.cause())
                        : new DataException(
                                bad.origin(),
                                bad.cause().problem() + " (one more bad record than the budget of " + budget + ")",
                                bad.cause());
            } else if (count <= LOGGED && !BadRecords.this.equals(IGNORE)) {
                LOG.warn(
                        "Skipping a bad record{}: {}",
                        count == LOGGED ? ", the last to be logged" : "",
                        bad.cause().getMessage());
            }
            try {
                handler.handle(bad);
                return null;
            } catch (Exception e) {
                return new DataException(bad.origin(), "the handler of bad records threw " + e, e);
            }
        }
    }

    static boolean isRecordsFault(@Nullable Throwable cause) {
        return !(cause instanceof Error || cause instanceof SourceException || cause instanceof InterruptedException);
    }
}
