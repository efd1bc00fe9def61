package dev.millrace.streams.internal.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import java.util.Base64;
import java.util.BitSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A ledger as saved state holds it. Equal ledgers give equal text, whatever order they were settled in. */
public final class SettledJson {
    private static final int BITS_IN_TEXT = 1 << 16;

    private SettledJson() {}

    /** Adds the field {@code splits}, and others where they are needed. */
    public static void write(Settled settled, ObjectNode json) {
        Settled copy = settled.copy();
        ObjectNode splits = json.putObject("splits");
        copy.splits.forEach((name, split) -> write(split, splits.putObject(name)));
        if (copy.dealsRows) {
            json.put("dealsRows", true);
        }
        copy.shares.forEach((prefix, share) -> {
            ArrayNode intervals = json.withObjectProperty("shares").putArray(prefix);
            share.intervals()
                    .forEach(part -> intervals
                            .addArray()
                            .add(part.split())
                            .add(part.from())
                            .add(part.to()));
        });
    }

    /** {@code dealtRows} says that it is from one of several ranks, in format 1. */
    public static Settled read(JsonNode json, boolean dealtRows) {
        Settled settled = new Settled();
        json.required("splits").forEachEntry((name, split) -> settled.splits.put(name, readSplit(name, split)));
        settled.dealsRows = dealtRows || json.path("dealsRows").booleanValue();
        json.path("shares")
                .forEachEntry((prefix, intervals) -> settled.shares.put(
                        prefix,
                        new Share(intervals
                                .valueStream()
                                .map(part -> new Share.Interval(
                                        part.required(0).asText(),
                                        part.required(1).longValue(),
                                        part.required(2).longValue()))
                                .toList())));
        return settled;
    }

    private static void write(SettledOffsets settled, ObjectNode json) {
        json.put("number", settled.split.number());
        if (settled.split.isDealt()) {
            json.put("dealt", true);
        }
        long safe = settled.offsets.safe();
        json.put("safe", safe);
        if (settled.mark != null) {
            json.put("mark", settled.mark);
        }
        NavigableMap<Long, BitSet> scattered = new TreeMap<>();
        settled.offsets.forEachRun(safe, Long.MAX_VALUE, (from, to) -> {
            if (to - from >= OffsetSet.LONG_RUN) {
                json.withArrayProperty("ranges").addArray().add(from).add(to);
                return;
            }
            Map.Entry<Long, BitSet> last = scattered.lastEntry();
            boolean near = last != null
                    && from - last.getKey()
                            < Math.min(BITS_IN_TEXT, last.getValue().length() + OffsetSet.LONG_RUN);
            long first = near ? scattered.lastKey() : from;
            scattered.computeIfAbsent(first, unused -> new BitSet()).set((int) (from - first), (int) (to - first));
        });
        scattered.forEach((first, bits) ->
                json.withArrayProperty("bits").addArray().add(first).add(encode(bits.toByteArray())));
        settled.partial.forEach((offset, parts) -> json.withArrayProperty("parts")
                .addArray()
                .add(offset)
                .add(parts.count())
                .add(encode(parts.settled().toByteArray())));
        settled.cut().ifPresent(cut -> {
            ArrayNode states = json.putObject("cut")
                    .put("offset", cut.offset())
                    .put("kind", cut.kind().name())
                    .put("fresh", cut.fresh())
                    .putArray("states");
            cut.states().forEach(state -> states.add(encode(state)));
        });
    }

    private static SettledOffsets readSplit(String name, JsonNode json) {
        TrackedSplit split = new TrackedSplit(
                name, "", json.required("number").intValue(), json.path("dealt").booleanValue(), 0);
        SettledOffsets settled = new SettledOffsets(split, OffsetSet.below(StoredJson.count(json, "safe")));
        settled.mark = json.path("mark").textValue();
        json.path("bits")
                .forEach(bits -> BitSet.valueOf(decode(bits.required(1))).stream()
                        .forEach(bit -> settled.offsets.add(bits.get(0).longValue() + bit)));
        json.path("ranges")
                .forEach(range -> settled.offsets.addRange(
                        range.required(0).longValue(), range.required(1).longValue()));
        json.path("parts")
                .forEach(parts -> settled.partial.put(
                        parts.required(0).longValue(),
                        new SettledOffsets.Parts(
                                parts.required(1).intValue(), BitSet.valueOf(decode(parts.required(2))))));
        JsonNode cut = json.get("cut");
        if (cut != null) {
            settled.cut = new Cut(
                    split,
                    StoredJson.count(cut, "offset"),
                    Cut.Kind.valueOf(cut.required("kind").asText()),
                    cut.required("states")
                            .valueStream()
                            .map(SettledJson::decode)
                            .toList(),
                    cut.required("fresh").booleanValue());
        }
        settled.tidy();
        return settled;
    }

    private static String encode(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    private static byte[] decode(JsonNode text) {
        return Base64.getDecoder().decode(text.asText());
    }
}
