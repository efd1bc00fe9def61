package dev.millrace.streams;

import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Origins that need no training: dropped rows, and ranges of offsets that gave none. {@code bad} says why for some. */
record Skipped(List<Origins> rows, List<Gap> gaps, List<BadRecord> bad) {
    static final Skipped NONE = new Skipped(List.of(), List.of(), List.of());

    record Gap(Split split, long from, long to) {}

    static Skipped of(Origins rows) {
        return of(rows, List.of());
    }

    static Skipped of(Origins rows, List<BadRecord> bad) {
        return new Skipped(rows.isEmpty() ? List.of() : List.of(rows), List.of(), List.copyOf(bad));
    }

    boolean isEmpty() {
        return rows.isEmpty() && gaps.isEmpty() && bad.isEmpty();
    }

    /** Whether this is enough to be worth sending on without waiting for a row to ride with. */
    boolean isLarge() {
        return rows.size() + bad.size() >= 256
                || (!isEmpty()
                        && gaps.size() + rows.stream().mapToLong(Origins::size).sum() >= 32_768);
    }

    Skipped plus(Skipped other) {
        if (isEmpty() || other.isEmpty()) {
            return isEmpty() ? other : this;
        }
        return new Skipped(join(rows, other.rows), join(gaps, other.gaps), join(bad, other.bad));
    }

    Skipped withSplits(UnaryOperator<Split> rename) {
        return new Skipped(
                rows.stream().map(origins -> origins.withSplits(rename)).toList(),
                gaps.stream()
                        .map(gap -> new Gap(rename.apply(gap.split), gap.from, gap.to))
                        .toList(),
                bad);
    }

    private static <E> List<E> join(List<E> first, List<E> second) {
        List<E> all = new ArrayList<>(first);
        all.addAll(second);
        return all;
    }
}
