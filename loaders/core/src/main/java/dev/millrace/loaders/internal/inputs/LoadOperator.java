package dev.millrace.loaders.internal.inputs;

import akka.stream.javadsl.Flow;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.internal.datasets.CacheFile;
import dev.millrace.loaders.internal.datasets.Datasets;
import dev.millrace.loaders.internal.datasets.InPieces;
import dev.millrace.loaders.internal.plan.Assembly;
import dev.millrace.loaders.internal.plan.Operator;
import dev.millrace.rows.Rows;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Step;
import java.util.List;
import java.util.Optional;

/** Replaces a dataset's indices by its rows. */
record LoadOperator(Dataset<?> dataset) implements Operator {
    @Override
    public String name() {
        return "load";
    }

    @Override
    public boolean has(Trait trait) {
        return trait == Trait.USERS_CODE && !(dataset instanceof Datasets.InMemory || dataset instanceof CacheFile);
    }

    @Override
    public void addTo(Assembly graph) {
        Step<Object, Object> load = portable(0).orElseThrow();
        if (dataset instanceof Datasets.InMemory<?> memory && memory.rows() instanceof Rows) {
            // It only picks row numbers; the values are copied when they are used.
            graph.via(Flow.<Chunk<Object>>create().map(load::apply));
        } else if (InPieces.suits(dataset)) {
            graph.fuseInPieces(name(), load);
        } else {
            graph.fuse(name(), load);
        }
    }

    @Override
    public List<DataLoader.StageInfo> describe() {
        return List.of(new DataLoader.StageInfo(name(), dataset.size() + " rows"));
    }

    @Override
    @SuppressWarnings("unchecked")
    public Optional<Step<Object, Object>> portable(long epoch) {
        return Optional.of((Step<Object, Object>) (Step<?, ?>) Datasets.load(dataset));
    }
}
