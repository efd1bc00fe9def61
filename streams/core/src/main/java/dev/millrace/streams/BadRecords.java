package dev.millrace.streams;

import java.util.List;
import java.util.stream.Stream;

/**
 * What a loader does with a {@link BadRecord}. Unless it fails, the record counts as done and is in the run's statistics. An
 * {@link Error} or a {@link SourceException} is no fault of the record, and always fails.
 */
public final class BadRecords {
    /** Ends the run at the first, after the rows before it. This is the default. */
    public static final BadRecords FAIL = new BadRecords(0, bad -> {}, List.of());

    /** Skips any number without a word. It is for looking at rows that will be read again under another policy. */
    public static final BadRecords IGNORE = new BadRecords(Long.MAX_VALUE, bad -> {}, List.of());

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

    /** Returns how many bad records one loop may have. */
    public long budget() {
        return budget;
    }

    /** Returns what is given each bad record that is left out. */
    public Handler handler() {
        return handler;
    }

    /** Returns the origins that were named to {@link #passingOver}. */
    public List<String> passedOver() {
        return passedOver;
    }
}
