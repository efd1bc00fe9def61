package dev.millrace.streams;

import akka.NotUsed;
import akka.stream.javadsl.Flow;
import dev.millrace.Internal;
import dev.millrace.rows.DataException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a loader does with a {@link BadRecord}. Unless it fails, the record counts as done and is in the run's statistics. An
 * {@link Error} or a {@link SourceException} is no fault of the record, and always fails.
 */
public final class BadRecords {
    /** Ends the run at the first, after the rows before it. This is the default. */
    public static final BadRecords FAIL = new BadRecords(0, bad -> {});

    /** Skips any number without a word. It is for looking at rows that will be read again under another policy. */
    public static final BadRecords IGNORE = new BadRecords(Long.MAX_VALUE, bad -> {});

    private static final Logger LOG = LoggerFactory.getLogger(BadRecords.class);
    private static final int LOGGED = 10;

    private final long budget;
    private final Handler handler;

    /** Takes bad records one at a time. If it throws, the run fails and the record is not committed. */
    @FunctionalInterface
    public interface Handler {
        void handle(BadRecord record) throws Exception;
    }

    private BadRecords(long budget, Handler handler) {
        this.budget = budget;
        this.handler = handler;
    }

    /** Skips up to this many in one loop over a run, logging the first few, and fails at the next. */
    public static BadRecords skip(long budget) {
        if (budget < 1) {
            throw new IllegalArgumentException("The budget must be at least 1 record, got " + budget);
        }
        return new BadRecords(budget, FAIL.handler);
    }

    /** Gives each to a handler before its offset can be committed. After a restart, it may get one again. */
    public static BadRecords handle(Handler handler) {
        return new BadRecords(Long.MAX_VALUE, handler);
    }

    /**
     * Returns the stage that applies this to the bad records that chunks have collected. It belongs after the last stage that
     * can find one, and {@code workers} should have one thread.
     */
    @Internal
    public <T> Flow<Chunk<T>, Chunk<T>, NotUsed> stage(Workers workers) {
        AtomicLong count = new AtomicLong();
        AtomicReference<@Nullable RuntimeException> failed = new AtomicReference<>();
        return OrderedParallel.on(
                workers,
                "bad records",
                chunk -> {
                    for (BadRecord bad : chunk.badRecords()) {
                        failed.compareAndSet(null, failed.get() == null ? apply(bad, count.incrementAndGet()) : null);
                        RuntimeException failure = failed.get();
                        if (failure != null) {
                            throw failure;
                        }
                    }
                    return chunk;
                },
                chunk -> chunk.badRecords().isEmpty());
    }

    /** Returns the failure that the record causes, if any. */
    private @Nullable RuntimeException apply(BadRecord bad, long number) {
        if (number > budget) {
            return new DataException(
                    bad.origin(),
                    bad.cause().problem() + " (one more bad record than the budget of " + budget + ")",
                    bad.cause());
        }
        if (number <= LOGGED && !equals(IGNORE)) {
            LOG.warn(
                    "Skipping a bad record{}: {}",
                    number == LOGGED ? ", the last to be logged" : "",
                    bad.cause().getMessage());
        }
        try {
            handler.handle(bad);
            return null;
        } catch (Exception e) {
            return new DataException(bad.origin(), "the handler of bad records threw " + e, e);
        }
    }

    static boolean isRecordsFault(@Nullable Throwable cause) {
        return !(cause instanceof Error || cause instanceof SourceException || cause instanceof InterruptedException);
    }
}
