package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SettledOffsets;
import dev.millrace.streams.internal.ledger.Skipped;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** Leaves out the rows and bad records that had been settled when an epoch began, and have been made again. It also leaves out other ranks'. */
public final class Unsettled<T> implements Step<T, T> {
    private final Settled live;
    private final Map<String, Earlier> atStart = new HashMap<>();

    private record Earlier(SettledOffsets settled, long horizon) {}

    public Unsettled(Settled live) {
        this.live = live;
        live.snapshot().forEach((name, settled) -> atStart.put(name, new Earlier(settled, settled.horizon())));
    }

    @Override
    public Chunk<T> apply(Chunk<T> all) {
        Chunk<T> chunk = ofThisRank(all);
        if (atStart.isEmpty()) {
            return chunk;
        }
        Chunk<T> rest = RowSteps.keep(chunk, newAmong(chunk.origins()));
        Skipped skipped = rest.trail().skipped();
        return rest.with(rest.trail()
                .withSkipped(new Skipped(
                        skipped.rows().stream().map(this::onlyNew).toList(),
                        skipped.gaps(),
                        skipped.bad().stream()
                                .filter(bad -> newAmong(Origins.copyOf(List.of(bad.origin()))).length > 0)
                                .toList(),
                        skipped.cuts())));
    }

    /** Where every rank has run the steps with state on a split, settles the outputs that others train. */
    public static <T> Chunk<T> ofThisRank(Chunk<T> chunk) {
        Origins origins = chunk.origins();
        if (chunk.badRecords().isEmpty() && !hasOtherReaders(origins)) {
            return chunk;
        }
        IntPredicate own = row -> isOwn(origins.split(row), origins.offset(row));
        int[] others = IntStream.range(0, chunk.size()).filter(own.negate()).toArray();
        Chunk<T> kept = others.length == 0
                ? chunk
                : RowSteps.keep(
                        chunk, IntStream.range(0, chunk.size()).filter(own).toArray());
        Skipped skipped = chunk.trail().skipped().plus(Skipped.of(origins.select(others)));
        List<BadRecord> bad = skipped.bad().stream()
                .filter(record -> isOwn(record.origin().split(), record.origin().offset()))
                .toList();
        return kept.with(kept.trail().withSkipped(new Skipped(skipped.rows(), skipped.gaps(), bad, skipped.cuts())));
    }

    @SuppressWarnings("ReferenceEquality") // Only saves a look-up.
    private static boolean hasOtherReaders(Origins origins) {
        for (int row = 0; row < origins.size(); row++) {
            if ((row == 0 || origins.split(row) != origins.split(row - 1))
                    && TrackedSplit.roleOf(origins.split(row)).readers().worldSize() > 1) {
                return true;
            }
        }
        return false;
    }

    private static boolean isOwn(Split split, long offset) {
        return !(split instanceof TrackedSplit tracked) || tracked.keepsOutputs(offset);
    }

    private Origins onlyNew(Origins rows) {
        int[] kept = newAmong(rows);
        return kept.length == rows.size() ? rows : rows.select(kept);
    }

    @SuppressWarnings("ReferenceEquality") // Only saves a look-up.
    private int[] newAmong(Origins origins) {
        int[] kept = new int[origins.size()];
        int count = 0;
        Split split = null;
        Earlier earlier = null;
        for (int row = 0; row < kept.length; row++) {
            if (origins.split(row) != split) {
                split = origins.split(row);
                earlier = atStart.get(split.name());
            }
            long offset = origins.offset(row);
            if (earlier == null
                    || (offset >= earlier.horizon && offset < Origin.END)
                    || !earlier.settled.contains(offset, origins.part(row), origins.parts(row))
                    || offset >= live.rewoundSince(earlier.settled)) {
                kept[count++] = row;
            }
        }
        return count == kept.length ? kept : Arrays.copyOf(kept, count);
    }
}
