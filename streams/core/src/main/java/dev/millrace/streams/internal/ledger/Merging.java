package dev.millrace.streams.internal.ledger;

import dev.millrace.rows.Origin;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;

/** Joins what several ranks have settled, so that another number of ranks can go on from it. */
public final class Merging {
    private Merging() {}

    /** Takes the ledgers of all ranks, in order of rank. */
    public static Settled of(List<Settled> ofRanks) {
        List<Settled> ranks = ofRanks.stream().map(Settled::copy).toList();
        Settled merged = new Settled();
        merged.isReshared = true;
        Set<String> shared = new HashSet<>();
        for (Settled rank : ranks) {
            rank.shares.forEach(
                    (prefix, share) -> share.intervals().forEach(interval -> shared.add(prefix + interval.split())));
            rank.notes.forEach(merged.notes::putIfAbsent);
        }
        Sequences.merge(ranks, merged);
        ranks.stream()
                .flatMap(rank -> rank.splits.values().stream())
                .map(known -> known.split)
                .distinct()
                .forEach(split -> {
                    List<SettledOffsets> all = ranks.stream()
                            .map(rank ->
                                    rank.splits.getOrDefault(split.name(), new SettledOffsets(split, new OffsetSet())))
                            .toList();
                    int owner = split.owner(0, all.size());
                    if (shared.contains(split.name()) || split.isDealt()) {
                        merged.splits.put(split.name(), counted(join(all, !shared.contains(split.name())), all));
                    } else if (ranks.get(owner).splits.containsKey(split.name())) {
                        merged.splits.put(split.name(), counted(all.get(owner).copy(), all));
                    }
                });
        return merged;
    }

    private static SettledOffsets counted(SettledOffsets joined, List<SettledOffsets> ofRanks) {
        joined.inherited =
                ofRanks.stream().mapToLong(rank -> rank.inherited).max().orElseThrow()
                        + ofRanks.stream().mapToLong(rank -> rank.records).sum();
        joined.records = 0;
        return joined;
    }

    /** If the split was {@code dealt}, each rank has also settled the rows of the others that it passed, which then do not count. */
    private static SettledOffsets join(List<SettledOffsets> ofRanks, boolean dealt) {
        TrackedSplit split = ofRanks.get(0).split;
        int world = ofRanks.size();
        boolean hasSteps = ofRanks.stream().anyMatch(rank -> rank.cut != null);
        long safe =
                ofRanks.stream().mapToLong(rank -> rank.offsets.safe()).min().orElseThrow();
        SettledOffsets joined = new SettledOffsets(split, OffsetSet.below(safe));
        // Ranks that all ran the steps go on from the slowest. Otherwise only one has moved.
        Comparator<SettledOffsets> progress = Comparator.<SettledOffsets>comparingLong(
                        rank -> rank.cut == null ? -1 : rank.cut.rank())
                .thenComparing(rank -> rank.cut != null && rank.cut.isLegacy() != dealt);
        Cut cut = (dealt ? Collections.min(ofRanks, progress) : Collections.max(ofRanks, progress)).cut;
        joined.cut = cut == null && hasSteps ? Cut.at(split, 0, Cut.Kind.BETWEEN_RECORDS, null) : cut;
        for (int rank = 0; rank < world; rank++) {
            SettledOffsets own = ofRanks.get(rank);
            int owner = rank;
            LongPredicate counts = offset ->
                    !dealt || (hasSteps ? split.ownerOfOutputs(offset, world) : split.owner(offset, world)) == owner;
            own.offsets.forEachRun(
                    safe,
                    Long.MAX_VALUE,
                    dealt
                            ? (from, to) ->
                                    LongStream.range(from, to).filter(counts).forEach(joined.offsets::add)
                            : joined.offsets::addRange);
            own.partial.forEach((offset, parts) -> parts.settled().stream()
                    .filter(part -> counts.test(offset))
                    .forEach(part -> joined.add(offset, part, parts.count())));
            // A cut at the end has taken the place of the offset at which the steps finished.
            if (own.cut != null && own.cut.isFinished() && (cut == null || cut.rank() < own.cut.rank())) {
                LongStream.of(Origin.END + own.cut.offset()).filter(counts).forEach(joined.offsets::add);
            }
        }
        joined.partial.keySet().removeIf(joined.offsets::contains);
        joined.tidy();
        return joined;
    }
}
