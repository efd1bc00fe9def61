package dev.millrace.streams.internal.ledger;

import dev.millrace.rows.Split;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** Moves the {@link Sequence}s of a ledger on. Call it with the ledger's lock. */
final class Sequences {
    private Sequences() {}

    /** A part that has been read to its end. {@code after} is what its sequence becomes once it is finished. */
    record Ended(String prefix, Sequence after, PartRead read) {
        String partPrefix() {
            return prefix + after.prefixOf(after.finished() - 1);
        }
    }

    static void advance(Settled ledger) {
        for (Ended part : ledger.endedParts) {
            Sequence before = ledger.sequences.get(part.prefix);
            long due = 1 + (before == null ? 0 : before.finished());
            if (part.after.finished() == due && isFinished(part, ledger)) {
                ledger.sequences.put(part.prefix, part.after);
                // The first pass stays as a pattern of the others, for when ranks are merged.
                if (part.after.repeats() && due > 1) {
                    ledger.splits.keySet().removeIf(name -> name.startsWith(part.partPrefix()));
                }
            }
        }
        List<Ended> waiting = ledger.endedParts.stream()
                .filter(part -> !ledger.sequences.containsKey(part.prefix)
                        || ledger.sequences.get(part.prefix).finished() < part.after.finished())
                .toList();
        ledger.endedParts = waiting;
    }

    private static boolean isFinished(Ended part, Settled ledger) {
        String prefix = part.partPrefix();
        for (Map.Entry<Split, OffsetSet> given : part.read.given.entrySet()) {
            SettledOffsets settled = ledger.splits.get(prefix + given.getKey().name());
            if (settled == null || !settled.offsets.containsAll(given.getValue())) {
                return false;
            }
        }
        return ledger.splits.values().stream()
                .filter(split -> split.split.name().startsWith(prefix))
                .allMatch(split -> split.cut == null
                        || (!ledger.unfinishedSteps.contains(split.split.name())
                                && split.cut.states().isEmpty())
                        || split.cut.isFinished());
    }

    /** Gives the merged ledger the parts that all ranks have finished, and each rank the splits of the passes that it is ahead by. */
    static void merge(List<Settled> ranks, Settled merged) {
        ranks.stream()
                .flatMap(rank -> rank.sequences.keySet().stream())
                .distinct()
                .forEach(prefix -> {
                    List<Sequence> all = ranks.stream()
                            .map(rank -> rank.sequences.getOrDefault(prefix, new Sequence(false, 0, 0)))
                            .toList();
                    Sequence slowest = Collections.min(all, Comparator.comparingLong(Sequence::finished));
                    if (slowest.finished() > 0) {
                        merged.sequences.put(prefix, slowest);
                    }
                    for (int rank = 0; rank < all.size(); rank++) {
                        Sequence own = all.get(rank);
                        for (long pass = Math.max(1, slowest.finished());
                                own.repeats() && pass < own.finished();
                                pass++) {
                            copyPass(ranks.get(rank), prefix + own.prefixOf(0), prefix + own.prefixOf(pass));
                        }
                    }
                });
    }

    private static void copyPass(Settled ledger, String first, String later) {
        for (SettledOffsets pattern : List.copyOf(ledger.splits.values())) {
            if (pattern.split.name().startsWith(first)) {
                TrackedSplit split =
                        pattern.split.named(later + pattern.split.name().substring(first.length()));
                SettledOffsets copy = new SettledOffsets(split, pattern.offsets.copy());
                copy.records = pattern.records;
                copy.cut = pattern.cut == null ? null : Cut.at(split, pattern.cut.offset(), pattern.cut.kind(), null);
                ledger.splits.put(split.name(), copy);
            }
        }
    }
}
