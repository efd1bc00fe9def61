package dev.millrace.streams.internal.ledger;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.rows.Origin;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What is settled of one split. Call {@link #tidy} after changing it. */
public final class SettledOffsets {
    final TrackedSplit split;
    final OffsetSet offsets;
    final NavigableMap<Long, Parts> partial = new TreeMap<>();

    /** Where each {@link #rewind} went back to. It is not saved, since no row outlives its process. */
    private final List<Long> rewinds = new ArrayList<>();

    /** What the source recognises its data by. */
    @Nullable
    String mark;

    /** The latest cut before which every output is settled. Null if no step has state. */
    @Nullable
    Cut cut;

    private final NavigableMap<Long, Cut> laterCuts = new TreeMap<>();

    /** The latest cut at which the steps remembered nothing, or -1. */
    private long freshAt = -1;

    /** Whether copies of the ledger have this object too, so that it must be replaced and not changed. */
    volatile boolean shared;

    boolean untidy;

    /** How many records this rank has settled since the ranks' ledgers were last merged. Gaps between offsets do not count. */
    long records;

    /** How many all ranks had settled before that. */
    long inherited;

    /** The settled ones among the {@code count} rows that one offset gave. */
    record Parts(int count, BitSet settled) {}

    SettledOffsets(TrackedSplit split, OffsetSet offsets) {
        this.split = split;
        this.offsets = offsets;
    }

    /** Whether the row is settled, alone or with its whole offset. */
    public boolean contains(long offset, int part, int count) {
        Parts parts = partial.get(offset);
        return offsets.contains(offset) || (parts != null && parts.count == count && parts.settled.get(part));
    }

    public Optional<Cut> cut() {
        return Optional.ofNullable(cut);
    }

    /** Whether the steps are known to have finished after the record before this offset. */
    public boolean hasEnding(long offset) {
        return offsets.contains(Origin.END + offset) || partial.containsKey(Origin.END + offset);
    }

    /** Whether {@link #hasEnding} is true of any offset. */
    public boolean hasEndings() {
        return offsets.nextPresent(Origin.END) != Long.MAX_VALUE || partial.ceilingKey(Origin.END) != null;
    }

    /** Returns an offset from which no record is settled, even in part. */
    public long horizon() {
        long[] end = {requireNonNullElse(partial.lowerKey(Origin.END), -1L) + 1};
        offsets.forEachRun(0, Origin.END, (from, to) -> end[0] = Math.max(end[0], to));
        return end[0];
    }

    /** Returns the offsets that need no reading. Steps with state need all from their cut on. */
    OffsetSet needless() {
        return cut == null ? offsets : OffsetSet.below(cut.offset());
    }

    /** Without a checkpoint, nothing is known to keep the steps' state, so a restart must be able to begin with new ones. */
    long commitOffset(boolean saved) {
        return cut == null ? offsets.safe() : saved ? cut.offset() : freshAt;
    }

    /** Returns whether that has settled the record. */
    boolean add(long offset, int part, int count) {
        return (count == 1 || (!offsets.contains(offset) && addPart(offset, part, count))) && offsets.add(offset);
    }

    /** Returns whether the offset is now complete. */
    private boolean addPart(long offset, int part, int count) {
        // A flatMap that is random may give another count when an offset is read again; then only the new parts count.
        Parts parts = partial.compute(
                offset, (unused, old) -> old != null && old.count == count ? old : new Parts(count, new BitSet()));
        parts.settled.set(part);
        return parts.settled.nextClearBit(0) == count && partial.remove(offset) != null;
    }

    void add(Cut later) {
        if (cut != null && later.rank() > cut.rank()) {
            laterCuts.put(later.rank(), later);
        }
    }

    void skipTo(long offset) {
        offsets.addRange(0, offset);
        cut = cut != null && cut.offset() < offset ? cut.movedTo(offset) : cut;
    }

    /** Unsettles everything from this offset on. The steps keep what they remember. */
    void rewind(long offset) {
        offsets.removeRange(offset, Long.MAX_VALUE);
        partial.tailMap(offset).clear();
        laterCuts.values().removeIf(later -> later.offset() > offset || later.isFinished());
        cut = cut != null && cut.offset() > offset ? cut.movedTo(offset) : cut;
        freshAt = Math.min(freshAt, offset);
        mark = null;
        rewinds.add(offset);
    }

    int generation() {
        return rewinds.size();
    }

    /** Returns the offset from which rows that were read in this generation are not the source's any more. */
    long endOf(int generation) {
        return generation >= rewinds.size()
                ? Long.MAX_VALUE
                : Collections.min(rewinds.subList(generation, rewinds.size()));
    }

    void tidy() {
        untidy = false;
        offsets.tidy();
        long safe = offsets.safe();
        partial.headMap(safe).clear();
        while (cut != null) {
            freshAt = cut.fresh() ? cut.offset() : freshAt;
            Map.Entry<Long, Cut> first = laterCuts.firstEntry();
            Cut next = first == null ? null : first.getValue();
            if (next == null
                    || next.offset() > safe
                    || (next.isFinished() && !offsets.contains(Origin.END + next.offset()))) {
                return;
            }
            laterCuts.pollFirstEntry();
            cut = next.rank() > cut.rank() ? next : cut;
            if (next.isFinished()) {
                offsets.removeRange(Origin.END, Origin.END + next.offset() + 1);
            }
        }
    }

    SettledOffsets copy() {
        SettledOffsets copy = new SettledOffsets(split, offsets.copy());
        copy.rewinds.addAll(rewinds);
        copy.mark = mark;
        copy.records = records;
        copy.inherited = inherited;
        copy.cut = cut;
        copy.laterCuts.putAll(laterCuts);
        copy.freshAt = freshAt;
        partial.forEach(
                (offset, parts) -> copy.partial.put(offset, new Parts(parts.count, (BitSet) parts.settled.clone())));
        return copy;
    }
}
