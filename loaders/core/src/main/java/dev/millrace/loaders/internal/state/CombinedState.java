package dev.millrace.loaders.internal.state;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.internal.StoredJson;
import dev.millrace.loaders.LoaderState;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.Topology;
import java.nio.file.Path;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * The position of several loaders that are read together.
 *
 * @param loaders each one's state after the latest step
 * @param ranOut those that have started again in this epoch
 * @param epochsEnded how many epochs have ended since that step. Each loader passes over so many of its own
 */
public record CombinedState(
        long epoch,
        long steps,
        boolean cycles,
        SortedMap<String, SavedState> loaders,
        SortedSet<String> ranOut,
        int epochsEnded)
        implements LoaderState {
    static final String LOADERS = "loaders";

    public static CombinedState of(LoaderState state) {
        if (state instanceof CombinedState combined) {
            return combined;
        }
        throw new IllegalArgumentException("This state is from one loader, and not from a CombinedLoader");
    }

    /** Each loader has types of its own. */
    @Override
    public Schema schema() {
        return Schema.empty();
    }

    @Override
    public Topology topology() {
        return loaders.values().iterator().next().topology();
    }

    @Override
    public String toJson() {
        return StoredJson.sealed(write());
    }

    @Override
    public void save(Path file) {
        StoredJson.write(file, write());
    }

    private ObjectNode write() {
        ObjectNode json = SavedState.document()
                .put("epoch", epoch)
                .put("steps", steps)
                .put("cycles", cycles)
                .put("epochsEnded", epochsEnded);
        ranOut.forEach(json.putArray("ranOut")::add);
        ObjectNode each = json.putObject(LOADERS);
        loaders.forEach((name, state) -> each.set(name, state.write()));
        return json;
    }

    static CombinedState read(JsonNode json) {
        SortedMap<String, SavedState> loaders = new TreeMap<>();
        json.required(LOADERS).forEachEntry((name, state) -> loaders.put(name, SavedState.read(state)));
        return new CombinedState(
                StoredJson.count(json, "epoch"),
                StoredJson.count(json, "steps"),
                json.required("cycles").booleanValue(),
                loaders,
                json.required("ranOut")
                        .valueStream()
                        .map(JsonNode::asText)
                        .collect(Collectors.toCollection(TreeSet::new)),
                Math.toIntExact(StoredJson.count(json, "epochsEnded")));
    }

    @Override
    public String toString() {
        return "State of " + loaders.keySet() + " on " + topology() + " after " + steps + " steps of epoch " + epoch;
    }
}
