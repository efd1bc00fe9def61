package dev.millrace.streams.internal.ledger;

import static java.util.Objects.requireNonNullElse;

import java.util.BitSet;
import java.util.Iterator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Offsets as a watermark, ranges, and pages of bits for what a shuffle has scattered. Long runs of bits become ranges, so the size follows
 * what the pipeline holds and not what has been trained. Reading changes nothing, so any threads may read one that is no longer written.
 */
public final class OffsetSet {
    private static final int PAGE_BITS = 12;
    private static final int PAGE = 1 << PAGE_BITS;
    private static final int CACHED_PAGES = 256;
    private static final int FEW_PAGES = 32;

    /** From this length on, a run is cheaper as a range. */
    public static final int LONG_RUN = 256;

    private long safe;

    /** Disjoint, from key up to value. */
    private final NavigableMap<Long, Long> ranges = new TreeMap<>();

    private final NavigableMap<Long, Page> pages = new TreeMap<>();

    /** A shuffled batch jumps between the pages of every place that is being read. */
    private @Nullable Page @Nullable [] cache;

    private int pagesAfterPacking;

    private record Page(long first, BitSet bits) {
        int place(long offset) {
            return (int) Math.max(0, Math.min(PAGE, offset - first));
        }
    }

    /** Takes a run of offsets. */
    @FunctionalInterface
    public interface Runs {
        void accept(long from, long to);
    }

    public static OffsetSet below(long end) {
        OffsetSet set = new OffsetSet();
        set.safe = end;
        return set;
    }

    /** Returns the first offset that is missing. */
    public long safe() {
        return nextMissing(safe);
    }

    public boolean contains(long offset) {
        return nextMissing(offset) != offset;
    }

    public long nextMissing(long from) {
        long at = Math.max(from, safe);
        for (long before = -1; at != before; ) {
            before = at;
            Map.Entry<Long, Long> range = ranges.floorEntry(at);
            at = range == null ? at : Math.max(at, range.getValue());
            Page page = pages.get(at & -PAGE);
            at = page == null ? at : page.first + page.bits.nextClearBit(page.place(at));
        }
        return at;
    }

    /** Returns {@link Long#MAX_VALUE} if there is none. */
    public long nextPresent(long from) {
        Map.Entry<Long, Long> range = ranges.floorEntry(from);
        if (from < safe || (range != null && from < range.getValue())) {
            return from;
        }
        long next = requireNonNullElse(ranges.higherKey(from), Long.MAX_VALUE);
        for (Page page : pages.subMap(from & -PAGE, next).values()) {
            int bit = page.bits.nextSetBit(page.place(from));
            if (bit >= 0) {
                return Math.min(next, page.first + bit);
            }
        }
        return next;
    }

    /** Returns an offset from which all are present, or {@link Long#MAX_VALUE}. */
    public long fullFrom() {
        Map.Entry<Long, Long> last = ranges.lastEntry();
        return last != null && last.getValue() == Long.MAX_VALUE ? last.getKey() : Long.MAX_VALUE;
    }

    /** Goes through the longest runs of present offsets, as far as they lie within these bounds. */
    public void forEachRun(long from, long to, Runs runs) {
        for (long start = nextPresent(from); start < to; ) {
            long end = nextMissing(start);
            runs.accept(start, Math.min(end, to));
            start = end == Long.MAX_VALUE ? end : nextPresent(end);
        }
    }

    /** Counts without going through the runs. An offset that was added again may count twice. */
    long missingBelow(long end) {
        long missing = end - safe;
        for (Map.Entry<Long, Long> range : ranges.headMap(end).entrySet()) {
            missing -= Math.min(end, range.getValue()) - range.getKey();
        }
        for (Page page : pages.headMap(end).values()) {
            missing -= page.bits
                    .get(page.place(safe), Math.max(page.place(safe), page.place(end)))
                    .cardinality();
        }
        return Math.max(0, missing);
    }

    /** Returns false if the offset is known to have been there. One in a range may pass for new. */
    boolean add(long offset) {
        if (offset < safe) {
            return false;
        }
        @Nullable Page[] recent = cache != null ? cache : new Page[CACHED_PAGES];
        cache = recent;
        // Hashed, since places that are read together lie at even distances.
        int slot = (int) (((offset >>> PAGE_BITS) * 0x9E3779B97F4A7C15L) >>> 56);
        Page page = recent[slot];
        if (page == null || page.first != (offset & -PAGE)) {
            Page second = recent[slot ^ 1];
            if (second != null && second.first == (offset & -PAGE)) {
                page = second;
            } else {
                recent[slot ^ 1] = page != null ? page : second;
                page = pages.computeIfAbsent(offset & -PAGE, first -> new Page(first, new BitSet()));
                recent[slot] = page;
            }
        }
        boolean isNew = !page.bits.get(page.place(offset));
        page.bits.set(page.place(offset));
        return isNew;
    }

    void addRange(long from, long to) {
        if (to - from < LONG_RUN) {
            for (long offset = from; offset < to; offset++) {
                add(offset);
            }
            return;
        }
        clearBits(from, to);
        Map.Entry<Long, Long> before = ranges.floorEntry(from);
        long start = before != null && before.getValue() >= from ? before.getKey() : from;
        NavigableMap<Long, Long> merged = ranges.subMap(start, true, to, true);
        long end = merged.isEmpty() ? to : Math.max(to, merged.lastEntry().getValue());
        merged.clear();
        ranges.put(start, end);
    }

    void removeRange(long from, long to) {
        if (from < safe) {
            addRange(to, Math.max(to, safe));
            safe = from;
        }
        cache = null;
        clearBits(from, to);
        Map.Entry<Long, Long> last = ranges.lowerEntry(to);
        if (last != null && last.getValue() > to) {
            ranges.put(to, last.getValue());
        }
        ranges.subMap(from, to).clear();
        ranges.headMap(from).replaceAll((start, end) -> Math.min(end, from));
    }

    private void clearBits(long from, long to) {
        for (Iterator<Page> each = pages.subMap(from & -PAGE, to).values().iterator(); each.hasNext(); ) {
            Page page = each.next();
            page.bits.clear(page.place(from), page.place(to));
            if (page.bits.isEmpty()) {
                each.remove();
                cache = null;
            }
        }
    }

    /** Moves the watermark, and now and then turns long runs of bits into ranges. */
    void tidy() {
        safe = safe();
        ranges.headMap(safe).clear();
        pages.headMap(safe & -PAGE).clear(); // A cached one is never looked for again.
        if (pages.size() > FEW_PAGES + 2 * pagesAfterPacking) {
            OffsetSet packed = below(safe);
            forEachRun(safe, Long.MAX_VALUE, packed::addRange);
            ranges.clear();
            ranges.putAll(packed.ranges);
            pages.clear();
            pages.putAll(packed.pages);
            cache = null;
            pagesAfterPacking = pages.size();
        }
    }

    OffsetSet copy() {
        OffsetSet copy = below(safe);
        copy.ranges.putAll(ranges);
        pages.forEach((first, page) -> copy.pages.put(first, new Page(first, (BitSet) page.bits.clone())));
        copy.pagesAfterPacking = pagesAfterPacking;
        return copy;
    }

    boolean containsAll(OffsetSet other) {
        for (long from = other.nextPresent(0); from != Long.MAX_VALUE; ) {
            long missing = nextMissing(from);
            if (missing != Long.MAX_VALUE && other.contains(missing)) {
                return false;
            }
            from = missing == Long.MAX_VALUE ? missing : other.nextPresent(missing);
        }
        return true;
    }
}
