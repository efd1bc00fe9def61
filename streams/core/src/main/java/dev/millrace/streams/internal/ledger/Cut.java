package dev.millrace.streams.internal.ledger;

import dev.millrace.rows.Split;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the steps with state remembered of a split once they had been given every record below an offset.
 *
 * @param states one for each step, in order; none if they are all to start anew. At the end of a split, they are there only for an heir
 * @param fresh whether every step was as a new one is
 * @param link null unless the split is {@linkplain TrackedSplit.Role#chained chained}
 */
public record Cut(
        Split split,
        long offset,
        Kind kind,
        List<StepState> states,
        boolean fresh,
        @Nullable Link link) {
    /** Where in its split a cut lies. */
    public enum Kind {
        BETWEEN_RECORDS,
        /** The steps have finished, and the split may still grow. */
        END_FOR_NOW,
        END
    }

    /** A split's place among those that hand on their memory. Once it has a cut, that of its predecessor needs no states. */
    public record Link(String lineage, @Nullable String predecessor) {}

    /** Returns a cut to which each step has yet to add its state. */
    public static Cut at(Split split, long offset, Kind kind, @Nullable Link link) {
        return new Cut(split, offset, kind, List.of(), true, link);
    }

    public boolean isFinished() {
        return kind != Kind.BETWEEN_RECORDS;
    }

    /** Whether it is the end of a split, and has what a later one inherits. */
    public boolean isLegacy() {
        return kind == Kind.END && !states.isEmpty();
    }

    public Cut with(StepState state, boolean asNew) {
        return new Cut(
                split,
                offset,
                kind,
                Stream.concat(states.stream(), Stream.of(state)).toList(),
                fresh && asNew,
                link);
    }

    Cut withoutStates() {
        return new Cut(split, offset, kind, List.of(), fresh, link);
    }

    Cut of(Split other) {
        return new Cut(other, offset, kind, states, fresh, link);
    }

    Cut movedTo(long other) {
        return new Cut(split, other, kind, states, fresh, link);
    }

    /** Orders the cuts of a split. Finishing comes after the last record. */
    long rank() {
        return 2 * offset + (isFinished() ? 1 : 0);
    }
}
