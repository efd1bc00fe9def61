package dev.millrace.streams.internal.ledger;

import dev.millrace.rows.Split;
import java.util.List;
import java.util.stream.Stream;

/**
 * What the steps with state remembered of a split once they had been given every record below an offset.
 *
 * @param states one for each step, in order; none if they are all to start anew
 * @param fresh whether every step was as a new one is
 */
public record Cut(Split split, long offset, Kind kind, List<byte[]> states, boolean fresh) {
    /** Where in its split a cut lies. */
    public enum Kind {
        BETWEEN_RECORDS,

        /** The steps have finished, and the split may still grow. */
        END_FOR_NOW,

        END
    }

    /** Returns a cut to which each step has yet to add its state. */
    public static Cut at(Split split, long offset, Kind kind) {
        return new Cut(split, offset, kind, List.of(), true);
    }

    public boolean isFinished() {
        return kind != Kind.BETWEEN_RECORDS;
    }

    public Cut with(byte[] state, boolean asNew) {
        return new Cut(
                split,
                offset,
                kind,
                Stream.concat(states.stream(), Stream.of(state)).toList(),
                fresh && asNew);
    }

    Cut movedTo(long other) {
        return new Cut(split, other, kind, states, fresh);
    }

    /** Orders the cuts of a split. Finishing comes after the last record. */
    long rank() {
        return 2 * offset + (isFinished() ? 1 : 0);
    }
}
