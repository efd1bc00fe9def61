package dev.millrace.streams;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import java.util.ArrayList;
import java.util.Base64;
import java.util.BitSet;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.LongToIntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The settled offsets of one split: all those below a watermark, and a scattering above it that is no wider than what
 * the pipeline holds. Gaps stay ranges, since compaction can leave billions of offsets between two records.
 */
final class SettledOffsets {
    private static final int PAGE_BITS = 16;
    private static final int PAGE = 1 << PAGE_BITS;

    private long safe;
    private final NavigableMap<Long, BitSet> pages = new TreeMap<>();
    /** Disjoint ranges, from key up to value. */
    private final NavigableMap<Long, Long> gaps = new TreeMap<>();

    private final NavigableMap<Long, Parts> partial = new TreeMap<>();

    /** Where each {@link #rewind} went back to. It is not saved, since no row outlives its process. */
    private final List<Long> rewinds = new ArrayList<>();

    /** What the source recognises its data by. */
    @Nullable
    String mark;

    private long lastPageNumber = -1;
    private BitSet lastPage = new BitSet(0);

    /** The settled ones among the {@code count} rows that one offset gave. */
    record Parts(int count, BitSet settled) {}

    void add(long offset, int part, int parts) {
        if (offset < safe || (parts > 1 && (contains(offset) || !addPart(offset, part, parts)))) {
            return;
        }
        if (offset >>> PAGE_BITS != lastPageNumber) {
            lastPageNumber = offset >>> PAGE_BITS;
            lastPage = pages.computeIfAbsent(lastPageNumber, unused -> new BitSet());
            advance(); // Frees old pages even if nobody asks for the watermark.
        }
        lastPage.set((int) offset & (PAGE - 1));
    }

    /** Returns whether the offset is now complete. */
    private boolean addPart(long offset, int part, int count) {
        // A flatMap that is random may give another count when an offset is read again; then only the new parts count.
        Parts parts = partial.compute(
                offset, (unused, old) -> old != null && old.count == count ? old : new Parts(count, new BitSet()));
        parts.settled.set(part);
        return parts.settled.nextClearBit(0) == count && partial.remove(offset) != null;
    }

    void addRange(long from, long to) {
        if (to - from <= Long.SIZE) {
            for (long offset = from; offset < to; offset++) {
                add(offset, 0, 1);
            }
            return;
        }
        Map.Entry<Long, Long> before = gaps.floorEntry(from);
        long start = before != null && before.getValue() >= from ? before.getKey() : from;
        NavigableMap<Long, Long> merged = gaps.subMap(start, true, to, true);
        long end = merged.isEmpty() ? to : Math.max(to, merged.lastEntry().getValue());
        merged.clear();
        gaps.put(start, end);
        advance();
    }

    /** Unsettles everything from this offset on. */
    void rewind(long offset) {
        safe = Math.min(safe(), offset);
        pages.tailMap(offset >>> PAGE_BITS, false).clear();
        pages.computeIfAbsent(offset >>> PAGE_BITS, unused -> new BitSet()).clear((int) offset & (PAGE - 1), PAGE);
        gaps.tailMap(offset).clear();
        gaps.replaceAll((from, to) -> Math.min(to, offset));
        partial.tailMap(offset).clear();
        lastPageNumber = -1;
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

    long safe() {
        advance();
        return safe;
    }

    /** Returns an offset from which everything is settled, or {@link Long#MAX_VALUE} if there is none. */
    long settledFrom() {
        Map.Entry<Long, Long> last = gaps.lastEntry();
        return last != null && last.getValue() == Long.MAX_VALUE ? last.getKey() : Long.MAX_VALUE;
    }

    /** Returns an offset from which nothing is settled. */
    long end() {
        long end = Math.max(safe, gaps.isEmpty() ? 0 : gaps.lastEntry().getValue());
        Map.Entry<Long, BitSet> last = pages.lastEntry();
        return last == null
                ? end
                : Math.max(end, (last.getKey() << PAGE_BITS) + last.getValue().length());
    }

    long missingBelow(long end) {
        long missing = end - safe();
        for (Map.Entry<Long, Long> gap : gaps.headMap(end).entrySet()) {
            missing -= Math.min(end, gap.getValue()) - gap.getKey();
        }
        for (Map.Entry<Long, BitSet> page :
                pages.headMap(end >>> PAGE_BITS, true).entrySet()) {
            long first = page.getKey() << PAGE_BITS;
            int from = (int) Math.max(0, safe - first);
            missing -= page.getValue()
                    .get(from, (int) Math.max(from, Math.min(PAGE, end - first)))
                    .cardinality();
        }
        return Math.max(0, missing);
    }

    boolean contains(long offset) {
        Map.Entry<Long, Long> gap = gaps.floorEntry(offset);
        BitSet page = pages.get(offset >>> PAGE_BITS);
        return offset < safe
                || (gap != null && offset < gap.getValue())
                || (page != null && page.get((int) offset & (PAGE - 1)));
    }

    boolean hasParts() {
        advance();
        return !partial.isEmpty();
    }

    boolean containsPart(long offset, int part, int count) {
        Parts parts = partial.get(offset);
        return parts != null && parts.count == count && parts.settled.get(part);
    }

    SettledOffsets copy() {
        SettledOffsets copy = new SettledOffsets();
        copy.safe = safe();
        pages.forEach((number, page) -> copy.pages.put(number, (BitSet) page.clone()));
        copy.gaps.putAll(gaps);
        copy.rewinds.addAll(rewinds);
        copy.mark = mark;
        partial.forEach(
                (offset, parts) -> copy.partial.put(offset, new Parts(parts.count, (BitSet) parts.settled.clone())));
        return copy;
    }

    /** Takes each offset from the rank that owns it. */
    static SettledOffsets merge(List<SettledOffsets> ofRanks, LongToIntFunction owner) {
        SettledOffsets merged = new SettledOffsets();
        merged.safe = ofRanks.stream().mapToLong(SettledOffsets::safe).min().orElseThrow();
        long end = ofRanks.stream().mapToLong(SettledOffsets::end).max().orElseThrow();
        for (long offset = merged.safe; offset < end; offset++) {
            if (ofRanks.get(owner.applyAsInt(offset)).contains(offset)) {
                merged.add(offset, 0, 1);
            }
        }
        for (int rank = 0; rank < ofRanks.size(); rank++) {
            for (Map.Entry<Long, Parts> parts : ofRanks.get(rank).partial.entrySet()) {
                if (owner.applyAsInt(parts.getKey()) == rank) {
                    merged.partial.put(parts.getKey(), parts.getValue());
                }
            }
        }
        return merged;
    }

    void writeTo(ObjectNode json) {
        json.put("safe", safe());
        if (mark != null) {
            json.put("mark", mark);
        }
        pages.forEach((number, page) -> {
            int first = number == safe >>> PAGE_BITS ? (int) safe & (PAGE - 1) : 0;
            if (page.length() > first) {
                json.withArrayProperty("bits")
                        .addArray()
                        .add((number << PAGE_BITS) + first)
                        .add(encode(page.get(first, PAGE)));
            }
        });
        gaps.forEach((from, to) ->
                json.withArrayProperty("ranges").addArray().add(from).add(to));
        partial.forEach((offset, parts) -> json.withArrayProperty("parts")
                .addArray()
                .add(offset)
                .add(parts.count)
                .add(encode(parts.settled)));
    }

    static SettledOffsets fromJson(JsonNode json) {
        SettledOffsets offsets = new SettledOffsets();
        offsets.safe = StoredJson.count(json, "safe");
        offsets.mark = json.path("mark").textValue();
        json.path("bits")
                .forEach(bits -> decode(bits.required(1)).stream()
                        .forEach(bit -> offsets.add(bits.get(0).longValue() + bit, 0, 1)));
        json.path("ranges")
                .forEach(range -> offsets.addRange(
                        range.required(0).longValue(), range.required(1).longValue()));
        json.path("parts")
                .forEach(parts -> offsets.partial.put(
                        parts.required(0).longValue(),
                        new Parts(parts.required(1).intValue(), decode(parts.required(2)))));
        return offsets;
    }

    private static String encode(BitSet bits) {
        return Base64.getEncoder().encodeToString(bits.toByteArray());
    }

    private static BitSet decode(JsonNode text) {
        return BitSet.valueOf(Base64.getDecoder().decode(text.asText()));
    }

    private void advance() {
        long before;
        do {
            before = safe;
            while (!gaps.isEmpty() && gaps.firstKey() <= safe) {
                safe = Math.max(safe, gaps.pollFirstEntry().getValue());
            }
            BitSet page = pages.get(safe >>> PAGE_BITS);
            if (page != null) {
                safe = (safe & -PAGE) + page.nextClearBit((int) safe & (PAGE - 1));
            }
        } while (safe != before);
        pages.headMap(safe >>> PAGE_BITS).clear();
        partial.headMap(safe).clear();
    }
}
