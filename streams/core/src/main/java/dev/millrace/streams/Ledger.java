package dev.millrace.streams;

import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Which origins of a stream are settled: trained, or dropped on the way. Kafka's commits and saved state both come from
 * it. Thread-safe; chunks may be settled in any order, and more than once.
 */
public final class Ledger {
    private final Map<Split, SettledOffsets> splits = new LinkedHashMap<>();

    /** Settles a chunk's rows and the origins that it skipped. Call it once training has finished with the chunk. */
    public synchronized void settle(Chunk<?> chunk) {
        settle(chunk.origins());
        chunk.trail.skipped().rows().forEach(this::settle);
        chunk.trail.skipped().gaps().forEach(gap -> of(gap.split()).addRange(gap.from(), gap.to()));
    }

    /** Starts a split at {@code offset}, unless the ledger has a position for it. Returns its safe offset. */
    public synchronized long begin(Split split, long offset) {
        if (!splits.containsKey(split)) {
            of(split).addRange(0, offset);
        }
        return safeOffset(split);
    }

    /** Returns the split's first offset that is not settled: where a restart has to begin. */
    public synchronized long safeOffset(Split split) {
        SettledOffsets offsets = splits.get(split);
        return offsets == null ? 0 : offsets.safe();
    }

    /** Whether every row that came from this offset is settled. */
    public synchronized boolean isSettled(Split split, long offset) {
        SettledOffsets offsets = splits.get(split);
        return offsets != null && offsets.contains(offset);
    }

    /** Returns an offset from which nothing of the split is settled. */
    public synchronized long untouchedFrom(Split split) {
        SettledOffsets offsets = splits.get(split);
        return offsets == null ? 0 : offsets.end();
    }

    public synchronized Ledger copy() {
        Ledger copy = new Ledger();
        splits.forEach((split, offsets) -> copy.splits.put(split, offsets.copy()));
        return copy;
    }

    /**
     * Returns a step that leaves out the rows that are settled now, of origins that {@code flatMap} split up and training
     * has only partly finished. It belongs after the last row step. Returns nothing if there are no such rows.
     */
    public synchronized <T> Optional<Step<T, T>> withoutSettledParts() {
        if (splits.values().stream().noneMatch(SettledOffsets::hasParts)) {
            return Optional.empty();
        }
        Ledger now = copy();
        return Optional.of(chunk -> RowSteps.keep(
                chunk,
                IntStream.range(0, chunk.size())
                        .filter(row -> !now.hasPart(chunk.origins().get(row)))
                        .toArray()));
    }

    private synchronized boolean hasPart(Origin origin) {
        SettledOffsets offsets = splits.get(origin.split());
        return offsets != null && offsets.containsPart(origin.offset(), origin.part(), origin.parts());
    }

    @SuppressWarnings("ReferenceEquality") // Only saves a look-up.
    private void settle(Origins origins) {
        Split split = null;
        SettledOffsets offsets = null;
        for (int row = 0; row < origins.size(); row++) {
            if (offsets == null || origins.split(row) != split) {
                split = origins.split(row);
                if (split.isDerived()) {
                    return;
                }
                offsets = of(split);
            }
            offsets.add(origins.offset(row), origins.part(row), origins.parts(row));
        }
    }

    private SettledOffsets of(Split split) {
        return splits.computeIfAbsent(split, unused -> new SettledOffsets());
    }
}
