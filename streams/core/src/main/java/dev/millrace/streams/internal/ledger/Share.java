package dev.millrace.streams.internal.ledger;

import java.util.List;

/** The parts of a source's splits that one rank reads in an epoch. It is saved, since it depends on what was left when it was made. */
public record Share(List<Interval> intervals) {
    /** {@code to} is {@link Long#MAX_VALUE} for the end of a split that is not counted. */
    public record Interval(String split, long from, long to) {}

    public Share {
        intervals = List.copyOf(intervals);
    }
}
