package dev.millrace.streams.internal.ledger;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import dev.millrace.rows.Origin;
import java.io.IOException;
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
        copy.splits.forEach((name, split) -> write(split, splits.putObject(name), !copy.notes.isEmpty()));
        copy.notes.forEach((name, note) -> json.withObjectProperty("notes").put(name, note));
        copy.sequences.forEach((prefix, sequence) -> json.withObjectProperty("sequences")
                .putObject(prefix)
                .put("repeats", sequence.repeats())
                .put("finished", sequence.finished())
                .put("rows", sequence.rows()));
        if (copy.isReshared && !copy.notes.isEmpty()) {
            json.put("reshared", true);
        }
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
        json.path("notes").forEachEntry((name, note) -> settled.notes.put(name, note.asText()));
        json.path("sequences")
                .forEachEntry((prefix, sequence) -> settled.sequences.put(
                        prefix,
                        new Sequence(
                                sequence.required("repeats").booleanValue(),
                                StoredJson.count(sequence, "finished"),
                                StoredJson.count(sequence, "rows"))));
        settled.isReshared = json.path("reshared").booleanValue();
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

    /** Only a mix needs the records counted. */
    private static void write(SettledOffsets settled, ObjectNode json, boolean counted) {
        json.put("number", settled.split.number());
        if (settled.split.isDealt()) {
            json.put("dealt", true);
        }
        long safe = settled.offsets.safe();
        json.put("safe", safe);
        if (counted) {
            json.putArray("records").add(settled.records).add(settled.inherited);
        }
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
            ObjectNode saved = json.putObject("cut")
                    .put("offset", cut.offset())
                    .put("kind", cut.kind().name())
                    .put("fresh", cut.fresh());
            ArrayNode states = saved.putArray("states");
            cut.states().forEach(state -> states.add(state.bytes()));
            if (cut.link() != null) {
                saved.put("lineage", cut.link().lineage())
                        .put("predecessor", cut.link().predecessor());
            }
        });
    }

    private static SettledOffsets readSplit(String name, JsonNode json) {
        TrackedSplit split = new TrackedSplit(
                name, "", json.required("number").intValue(), json.path("dealt").booleanValue());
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
                            .map(state -> StepState.of(decode(state)))
                            .toList(),
                    cut.required("fresh").booleanValue(),
                    cut.has("lineage")
                            ? new Cut.Link(
                                    cut.get("lineage").asText(),
                                    cut.path("predecessor").textValue())
                            : null);
        }
        if (json.has("records")) {
            settled.records = json.get("records").required(0).longValue();
            settled.inherited = json.get("records").required(1).longValue();
        } else if (split.isDealt()) { // Its offsets number its rows.
            settled.offsets.forEachRun(0, Origin.END, (from, to) -> settled.inherited += to - from);
        }
        settled.tidy();
        return settled;
    }

    private static String encode(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    private static byte[] decode(JsonNode text) {
        try {
            return requireNonNull(text.binaryValue(), "expected Base64");
        } catch (IOException e) {
            throw new IllegalArgumentException(e.getMessage(), e);
        }
    }
}
