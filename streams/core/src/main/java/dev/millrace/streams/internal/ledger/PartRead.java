package dev.millrace.streams.internal.ledger;

import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import java.util.LinkedHashMap;
import java.util.Map;

/** The offsets that one part of a {@link Sequence} has given in this run. It must not change once the ledger has it. */
public final class PartRead {
    final Map<Split, OffsetSet> given = new LinkedHashMap<>();

    public void add(Origins rows, Skipped skipped) {
        add(rows);
        skipped.rows().forEach(this::add);
        skipped.gaps().forEach(gap -> of(gap.split()).addRange(gap.from(), gap.to()));
        if (!rows.isEmpty()) {
            of(rows.split(0)).tidy();
        }
    }

    private void add(Origins rows) {
        for (int from = 0, to = 1; from < rows.size(); to++) {
            if (to == rows.size()
                    || rows.offset(to) != rows.offset(to - 1) + 1
                    || !rows.split(to).equals(rows.split(from))) {
                of(rows.split(from)).addRange(rows.offset(from), rows.offset(to - 1) + 1);
                from = to;
            }
        }
    }

    private OffsetSet of(Split split) {
        return given.computeIfAbsent(split, unused -> new OffsetSet());
    }
}
