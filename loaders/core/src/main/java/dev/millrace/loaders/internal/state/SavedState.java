package dev.millrace.loaders.internal.state;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.features.Features;
import dev.millrace.internal.StoredJson;
import dev.millrace.loaders.LoaderState;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.codec.SchemaJson;
import dev.millrace.sampling.Topology;
import dev.millrace.sampling.internal.Remainder;
import dev.millrace.streams.internal.joined.MixedReader;
import dev.millrace.streams.internal.ledger.PartsLedger;
import dev.millrace.streams.internal.ledger.Settled;
import dev.millrace.streams.internal.ledger.SettledJson;
import dev.millrace.streams.internal.ledger.SourceLedger;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A run's position, with what it is valid for. */
public final class SavedState implements LoaderState {
    private static final String KIND = "loader state";

    /** Format 2 adds a rank's share of stored splits, and what steps with state, mixes and concatenations remember. */
    private static final int FORMAT = 2;

    public static final String FEATURES = "features";

    private static final String WIDE = "wideIntegers";

    /** They were part of the identity, and are now in the ledger, since they may change. */
    private static final Pattern WEIGHTS_OF_FORMAT_1 = Pattern.compile("(\\[.*]) (until \\w+)");

    public final RunPosition position;
    /** The data and settings that the position is only valid for, by name. */
    public final Map<String, String> identity;

    private final Topology topology;

    public SavedState(RunPosition position, Topology topology, Map<String, String> identity) {
        this.position = position;
        this.topology = topology;
        this.identity = identity;
    }

    @Override
    public long epoch() {
        return position.batch().epoch();
    }

    @Override
    public long steps() {
        return position.batch().steps();
    }

    @Override
    public Schema schema() {
        return position.batch().schema(0);
    }

    @Override
    public Topology topology() {
        return topology;
    }

    @Override
    public String toJson() {
        return StoredJson.sealed(write());
    }

    @Override
    public void save(Path file) {
        StoredJson.write(file, write());
    }

    /** Returns the same position for other features. The last of the types are those that encoding gave, and no longer hold. */
    public SavedState encodedBy(Features features) {
        Map<String, String> changed = new LinkedHashMap<>(identity);
        changed.put(FEATURES, identityOf(features));
        List<Schema> schemas = position.batch().schemas();
        return new SavedState(
                new RunPosition(
                        position.batch().withSchemas(schemas.subList(0, Math.max(0, schemas.size() - 1))),
                        position.ledger()),
                topology,
                changed);
    }

    public static String identityOf(Features features) {
        return "#%08x".formatted(features.hashCode());
    }

    public static SavedState of(LoaderState state) {
        if (state instanceof SavedState saved) {
            return saved;
        }
        throw new IllegalArgumentException("This state is from a CombinedLoader, and only that can go on from it");
    }

    public static LoaderState parse(String json) {
        return ofAnyLoader(StoredJson.parse(json, KIND, FORMAT));
    }

    public static LoaderState load(Path file) {
        return ofAnyLoader(StoredJson.read(file, KIND, FORMAT));
    }

    private static LoaderState ofAnyLoader(JsonNode json) {
        return json.has(CombinedState.LOADERS) ? CombinedState.read(json) : read(json);
    }

    static ObjectNode document() {
        return StoredJson.document(KIND, FORMAT);
    }

    ObjectNode write() {
        BatchPosition batch = position.batch();
        ObjectNode json = document()
                .put("rank", topology.rank())
                .put("worldSize", topology.worldSize())
                .put("epoch", batch.epoch())
                .put("steps", batch.steps());
        Settled ledger = position.ledger();
        if (ledger != null) {
            SettledJson.write(ledger, json.put("windowLeft", batch.windowLeft()));
        } else {
            batch.left()
                    .holes()
                    .forEach(json.put("position", batch.position())
                            .put("dealtFrom", batch.left().from())
                            .putArray("dealtBefore")::add);
        }
        if (batch.drawn() != DrawnIndices.UNKNOWN) {
            json.putObject("drawn").put(batch.epoch() + "/" + batch.position(), Long.toHexString(batch.drawn()));
        }
        identity.forEach(json.putObject("identity")::put);
        json.putArray("schemas")
                .addAll(batch.schemas().stream().map(SchemaJson::write).toList());
        new TreeSet<>(batch.schema(0).wideIntegers())
                .forEach(name -> json.withArrayProperty(WIDE).add(name));
        return json;
    }

    static SavedState read(JsonNode json) {
        try {
            boolean stream = json.has("splits");
            boolean dealtRows = json.path("format").intValue() == 1
                    && json.path("worldSize").intValue() > 1;
            BatchPosition batch = new BatchPosition(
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
            Settled ledger = stream ? SettledJson.read(json, dealtRows) : null;
            Matcher mix = WEIGHTS_OF_FORMAT_1.matcher(identity.getOrDefault("mix", ""));
            if (ledger != null && mix.matches()) {
                new PartsLedger(SourceLedger.of(ledger)).note(MixedReader.WEIGHTS, mix.group(1));
                identity.put("mix", mix.group(2));
            }
            return new SavedState(
                    new RunPosition(batch, ledger),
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
        return other instanceof LoaderState state
                && epoch() == state.epoch()
                && steps() == state.steps()
                && toJson().equals(state.toJson());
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
