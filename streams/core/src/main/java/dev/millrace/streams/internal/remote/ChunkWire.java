package dev.millrace.streams.internal.remote;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.codec.Envelope;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.storage.Weigher;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Draw;
import dev.millrace.streams.internal.chunks.Indices;
import dev.millrace.streams.internal.chunks.RowSteps;
import dev.millrace.streams.internal.chunks.Trail;
import dev.millrace.streams.internal.ledger.Skipped;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** Carries a chunk to a step in another process, and what the step made of it back. Only numbers, text and tables cross. */
public final class ChunkWire {
    private static final long NULL_ROW = -1;

    private ChunkWire() {}

    /** Returns the task of running a step on a chunk of indices, of {@link Rows}, or of values that {@link PlainValues} can carry. */
    public static byte[] task(Chunk<?> chunk, long epoch) {
        Envelope message = new Envelope();
        message.header()
                .put("epoch", epoch)
                .put("tolerant", chunk.trail().tolerant())
                .set("origins", write(chunk.origins(), message));
        if (chunk.values() instanceof Rows rows) {
            message.header().set("table", message.add(rows));
        } else if (!(chunk.values() instanceof Indices)) {
            message.header().set("values", PlainValues.write(chunk.values(), message));
        }
        return message.toBytes();
    }

    /** Runs a task, and returns the result. What the step throws is part of that. */
    public static byte[] run(byte[] task, LongFunction<Step<Object, ?>> stepOfEpoch) {
        Envelope in = new Envelope(task);
        Origins origins = origins(in.header().get("origins"), in);
        List<?> values = in.header().has("table")
                ? in.table(in.header().get("table"))
                : in.header().has("values")
                        ? PlainValues.read(in.header().get("values"), in)
                        : Arrays.stream(origins.offsets()).boxed().toList();
        @SuppressWarnings("unchecked") // The list is only read.
        Chunk<Object> chunk = Chunk.of((List<Object>) values, origins);
        try {
            return result(stepOfEpoch
                    .apply(in.header().get("epoch").longValue())
                    .apply(in.header().get("tolerant").booleanValue() ? Chunks.tolerant(chunk) : chunk));
        } catch (DataException | SourceException e) {
            Envelope out = new Envelope();
            out.header().set("thrown", write(e, out));
            return out.toBytes();
        }
    }

    /** Returns the chunk that the step would have returned here, with its rows as {@link Row}s, or throws what it threw. */
    public static Chunk<Row> result(Chunk<?> input, byte[] result) {
        Envelope in = new Envelope(result);
        JsonNode header = in.header();
        if (header.has("thrown")) {
            throw failure(header.get("thrown"), in);
        }
        List<BadRecord> bad = header.path("bad")
                .valueStream()
                .map(json -> failure(json, in))
                .map(cause -> {
                    Origin origin = cause.origin().orElseThrow();
                    int row = input.origins().indexOf(new Origin(origin.split(), origin.offset()));
                    return new BadRecord(
                            origin, cause, row < 0 ? null : input.values().get(row));
                })
                .toList();
        Trail trail = input.trail()
                .skipping(Skipped.of(origins(header.get("skipped"), in), bad))
                .failing(header.has("failure") ? failure(header.get("failure"), in) : null);
        Chunk<Row> chunk = Chunk.of(
                header.has("table") ? in.table(header.get("table")) : rowsOf(header, in),
                origins(header.get("origins"), in));
        return chunk.with(header.has("inputs") ? trail.computedFrom(origins(header.get("inputs"), in)) : trail);
    }

    private static byte[] result(Chunk<?> chunk) {
        Envelope out = new Envelope();
        ObjectNode header = out.header();
        header.set("origins", write(chunk.origins(), out));
        header.set("skipped", write(Origins.concat(chunk.trail().skipped().rows()), out));
        chunk.badRecords().forEach(bad -> header.withArrayProperty("bad").add(write(bad.cause(), out)));
        Optional.ofNullable(chunk.trail().failure()).ifPresent(failure -> header.set("failure", write(failure, out)));
        Optional.ofNullable(chunk.trail().inputs()).ifPresent(inputs -> header.set("inputs", write(inputs, out)));
        if (chunk.values() instanceof Rows rows) {
            header.set("table", out.add(rows));
        } else {
            writeRows(chunk, out);
        }
        return out.toBytes();
    }

    /**
     * Returns a stream's last step on a worker. Its rows are still to be shuffled and batched, so each keeps its own types and its size
     * as a Java value, and neither a batch's types nor a window's end depends on where a step ran.
     */
    public static Step<Object, Object> collatingEach(Collator collator) {
        return chunk -> collateEach(chunk, collator, new Weigher());
    }

    private static Chunk<Object> collateEach(Chunk<Object> chunk, Collator collator, Weigher weigher) {
        return (List<?>) chunk.values() instanceof Rows
                ? chunk
                : RowSteps.<Object, Object>expand(
                        chunk,
                        "collate",
                        (row, value, out) -> out.add(new Single(
                                value == null
                                        ? null
                                        : collator.collate(
                                                List.of(value), chunk.origins().subList(row, row + 1)),
                                Chunks.weigh(chunk, row, weigher))));
    }

    /** Only its batch can tell whether a null row is a missing value or a mistake. */
    private record Single(@Nullable Rows table, long bytes) {}

    private static void writeRows(Chunk<?> chunk, Envelope out) {
        List<Rows> tables = new ArrayList<>();
        for (Object value : chunk.values()) {
            Single row = (Single) value;
            out.header().withArrayProperty("bytes").add(row.table == null ? NULL_ROW : row.bytes);
            Optional.ofNullable(row.table).ifPresent(tables::add);
        }
        for (int from = 0, to = 1; from < tables.size(); to++) {
            if (to == tables.size()
                    || !tables.get(to).schema().equals(tables.get(from).schema())) {
                out.header().withArrayProperty("tables").add(out.add(Rows.concat(tables.subList(from, to))));
                from = to;
            }
        }
    }

    private static List<Row> rowsOf(JsonNode header, Envelope in) {
        Iterator<Row> rows = header.path("tables")
                .valueStream()
                .flatMap(table -> in.table(table).stream())
                .iterator();
        return header.path("bytes")
                .valueStream()
                .map(bytes -> bytes.longValue() == NULL_ROW ? null : rows.next().standingFor(bytes.longValue()))
                .toList();
    }

    private static JsonNode write(RuntimeException failure, Envelope out) {
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put("problem", failure instanceof DataException data ? data.problem() : failure.getMessage());
        return failure instanceof DataException data && data.origin().isPresent()
                ? json.set("origin", write(Origins.copyOf(List.of(data.origin().get())), out))
                : json;
    }

    private static DataException failure(JsonNode json, Envelope in) {
        String problem = json.get("problem").asText();
        return json.has("origin")
                ? new DataException(origins(json.get("origin"), in).get(0), problem, null)
                : new DataException(problem);
    }

    private static JsonNode write(Origins origins, Envelope out) {
        Map<String, Integer> numbers = new HashMap<>();
        List<Split> splits = new ArrayList<>();
        ByteBuffer bytes = ByteBuffer.allocate(origins.size() * (Long.BYTES + 3 * Integer.BYTES));
        origins.forEach(origin -> bytes.putInt(numbers.computeIfAbsent(Draw.keyOf(origin.split()), unused -> {
                    splits.add(origin.split());
                    return splits.size() - 1;
                }))
                .putLong(origin.offset())
                .putInt(origin.part())
                .putInt(origin.parts()));
        ArrayNode json = JsonNodeFactory.instance.arrayNode().add(out.add(bytes.flip()));
        for (Split split : splits) {
            ArrayNode entry = json.addArray().add(Draw.keyOf(split)).add(split.place());
            if (split instanceof TrackedSplit tracked) {
                entry.add(tracked.number()).add(tracked.isDealt()).add(tracked.generation());
            }
        }
        return json;
    }

    private static Origins origins(JsonNode json, Envelope in) {
        List<Split> splits = json.valueStream()
                .skip(1)
                .map(split -> split.has(2)
                        ? new TrackedSplit(
                                        split.get(0).asText(),
                                        split.get(1).asText(),
                                        split.get(2).intValue(),
                                        split.get(3).booleanValue())
                                .inGeneration(split.get(4).intValue())
                        : Draw.ofKey(split.get(0).asText(), split.get(1).asText()))
                .toList();
        List<Origin> origins = new ArrayList<>();
        for (ByteBuffer bytes = in.part(json.get(0).intValue()); bytes.hasRemaining(); ) {
            origins.add(new Origin(splits.get(bytes.getInt()), bytes.getLong(), bytes.getInt(), bytes.getInt()));
        }
        return Origins.copyOf(origins);
    }
}
