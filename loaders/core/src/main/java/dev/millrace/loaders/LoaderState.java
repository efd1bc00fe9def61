package dev.millrace.loaders;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.codec.SchemaJson;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.Remainder;
import dev.millrace.streams.Ledger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where one rank's run stands between two batches, as a small JSON document. {@link DataLoader#open(LoaderState)} goes on
 * from there. Immutable.
 */
public final class LoaderState {
    private static final String KIND = "loader state";
    private static final int FORMAT = 1;
    private static final String WIDE = "wideIntegers";

    final Progress progress;
    /** The data and settings that the position is only valid for, by name. */
    final Map<String, String> identity;

    private final Topology topology;

    LoaderState(Progress progress, Topology topology, Map<String, String> identity) {
        this.progress = progress;
        this.topology = topology;
        this.identity = identity;
    }

    /** Parses what {@link #toJson} returned. */
    public static LoaderState fromJson(String json) {
        return read(StoredJson.parse(json, KIND, FORMAT));
    }

    /** Reads a file that {@link #save} wrote. */
    public static LoaderState load(Path file) {
        return read(StoredJson.read(file, KIND, FORMAT));
    }

    /** Returns the epoch that the first loop of a resumed run finishes. After a whole epoch, that is the next one. */
    public long epoch() {
        return progress.cursor().epoch();
    }

    /** Returns how many batches of that epoch are done. */
    public long steps() {
        return progress.cursor().steps();
    }

    /** Returns the types that collation had reached, vocabularies included. It is empty before the first batch. */
    public Schema schema() {
        return progress.cursor().schema(0);
    }

    public Topology topology() {
        return topology;
    }

    public String toJson() {
        return StoredJson.sealed(write());
    }

    /** Writes the JSON to a file, atomically. */
    public void save(Path file) {
        StoredJson.write(file, write());
    }

    private ObjectNode write() {
        Cursor cursor = progress.cursor();
        ObjectNode json = StoredJson.document(KIND, FORMAT)
                .put("rank", topology.rank())
                .put("worldSize", topology.worldSize())
                .put("epoch", cursor.epoch())
                .put("steps", cursor.steps());
        Ledger ledger = progress.ledger();
        if (ledger != null) {
            json.put("windowLeft", cursor.windowLeft()).set("splits", ledger.toJson());
        } else {
            cursor.left()
                    .holes()
                    .forEach(json.put("position", cursor.position())
                            .put("dealtFrom", cursor.left().from())
                            .putArray("dealtBefore")::add);
        }
        if (cursor.drawn() != DrawnIndices.UNKNOWN) {
            json.putObject("drawn").put(cursor.epoch() + "/" + cursor.position(), Long.toHexString(cursor.drawn()));
        }
        identity.forEach(json.putObject("identity")::put);
        json.putArray("schemas")
                .addAll(cursor.schemas().stream().map(SchemaJson::write).toList());
        new TreeSet<>(cursor.schema(0).wideIntegers())
                .forEach(name -> json.withArrayProperty(WIDE).add(name));
        return json;
    }

    private static LoaderState read(JsonNode json) {
        try {
            boolean stream = json.has("splits");
            Cursor cursor = new Cursor(
                    StoredJson.count(json, "epoch"),
                    StoredJson.count(json, "steps"),
                    stream ? 0 : StoredJson.count(json, "position"),
                    Long.parseUnsignedLong(
                            json.path("drawn")
                                    .path(json.path("epoch").asText() + "/"
                                            + json.path("position").asText())
                                    .asText("0"),
                            16),
                    stream
                            ? Remainder.ALL
                            : new Remainder(
                                    json.required("dealtBefore")
                                            .valueStream()
                                            .map(JsonNode::longValue)
                                            .toList(),
                                    StoredJson.count(json, "dealtFrom")),
                    stream ? Math.toIntExact(StoredJson.count(json, "windowLeft")) : 0,
                    schemasIn(json));
            Map<String, String> identity = new LinkedHashMap<>();
            json.required("identity").forEachEntry((name, value) -> identity.put(name, value.asText()));
            return new LoaderState(
                    new Progress(cursor, stream ? Ledger.fromJson(json.get("splits")) : null),
                    new Topology(
                            json.required("rank").intValue(),
                            json.required("worldSize").intValue()),
                    identity);
        } catch (RuntimeException e) {
            throw new IllegalArgumentException("This loader state is damaged: " + e.getMessage(), e);
        }
    }

    private static List<Schema> schemasIn(JsonNode json) {
        List<Schema> schemas = new ArrayList<>();
        json.required("schemas").forEach(schema -> schemas.add(SchemaJson.schema(schema)));
        if (json.has(WIDE)) {
            schemas.set(
                    0,
                    schemas.get(0)
                            .withWideIntegers(json.get(WIDE)
                                    .valueStream()
                                    .map(JsonNode::asText)
                                    .collect(Collectors.toSet())));
        }
        return List.copyOf(schemas);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof LoaderState state && toJson().equals(state.toJson());
    }

    @Override
    public int hashCode() {
        return toJson().hashCode();
    }

    @Override
    public String toString() {
        return "State of " + topology + " after " + steps() + " batches of epoch " + epoch();
    }
}
