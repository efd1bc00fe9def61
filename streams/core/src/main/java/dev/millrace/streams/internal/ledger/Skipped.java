package dev.millrace.streams.internal.ledger;

import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.streams.BadRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * What a chunk settles beside its rows.
 *
 * @param rows those that were dropped
 * @param gaps ranges of offsets that gave no row
 * @param bad says why, for some of both
 * @param cuts what steps with state remembered. One that is at an end, and has no state yet, tells them to finish
 */
public record Skipped(List<Origins> rows, List<Gap> gaps, List<BadRecord> bad, List<Cut> cuts) {
    public static final Skipped NONE = new Skipped(List.of(), List.of(), List.of(), List.of());

    public record Gap(Split split, long from, long to) {}

    public static Skipped of(Origins rows) {
        return of(rows, List.of());
    }

    public static Skipped of(Origins rows, List<BadRecord> bad) {
        return new Skipped(rows.isEmpty() ? List.of() : List.of(rows), List.of(), List.copyOf(bad), List.of());
    }

    public boolean isEmpty() {
        return rows.isEmpty() && gaps.isEmpty() && bad.isEmpty() && cuts.isEmpty();
    }

    /** Whether this is enough to be worth sending on without waiting for a row to ride with. */
    public boolean isLarge() {
        return rows.size() + bad.size() + cuts.size() >= 256
                || (!isEmpty()
                        && gaps.size() + rows.stream().mapToLong(Origins::size).sum() >= 32_768);
    }

    public Skipped plus(Skipped other) {
        if (isEmpty() || other.isEmpty()) {
            return isEmpty() ? other : this;
        }
        return new Skipped(
                join(rows, other.rows), join(gaps, other.gaps), join(bad, other.bad), join(cuts, other.cuts));
    }

    public Skipped withCuts(List<Cut> others) {
        return new Skipped(rows, gaps, bad, others);
    }

    public Skipped withSplits(UnaryOperator<Split> rename) {
        return new Skipped(
                rows.stream().map(origins -> origins.withSplits(rename)).toList(),
                gaps.stream()
                        .map(gap -> new Gap(rename.apply(gap.split), gap.from, gap.to))
                        .toList(),
                bad,
                cuts.stream().map(cut -> cut.of(rename.apply(cut.split()))).toList());
    }

    private static <E> List<E> join(List<E> first, List<E> second) {
        if (second.isEmpty()) {
            return first;
        }
        List<E> all = new ArrayList<>(first);
        all.addAll(second);
        return all;
    }
}
