package dev.millrace.loaders.internal.plan;

import dev.millrace.features.Features;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.internal.state.SavedState;
import dev.millrace.streams.internal.stages.Collating;
import java.util.List;

/** Replaces each batch by what fitted features make of it. */
record EncodeOperator(Features features) implements Operator {
    @Override
    public String name() {
        return "encode";
    }

    @Override
    public void addTo(Assembly graph) {
        graph.collate(
                name(),
                (name, before, earlier) ->
                        Collating.encode(graph.pools.workers(), name, before, features::encode, earlier));
    }

    @Override
    public List<DataLoader.StageInfo> describe() {
        return List.of(new DataLoader.StageInfo(name(), features.width() + " features"));
    }

    @Override
    public void identify(Fingerprint fingerprint) {
        fingerprint.put(SavedState.FEATURES, SavedState.identityOf(features));
    }
}
