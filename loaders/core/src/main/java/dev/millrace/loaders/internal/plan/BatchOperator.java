package dev.millrace.loaders.internal.plan;

import dev.millrace.rows.Collation;
import dev.millrace.rows.Rows;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Workers;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;

/** A step on whole batches, made anew for each epoch. Its saved state is the types that its results have reached. */
public record BatchOperator(
        String name, Set<Trait> traits, LongFunction<RowFunction<Rows, ? extends Map<String, ?>>> ofEpoch)
        implements Operator {
    @Override
    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    @Override
    public void addTo(Assembly graph) {
        var function = ofEpoch.apply(graph.start.epoch());
        Workers workers = has(Trait.SERIAL) ? graph.pools.serial() : graph.pools.workers();
        Collation collation = graph.plan.collate().collation().objectsAllowed()
                ? Collation.INFERRED
                : Collation.INFERRED.withoutObjects();
        graph.collate(
                name,
                (fused, before, earlier) -> Stages.collateWith(
                        workers, fused, before, chunk -> function.apply(chunk.rows()), collation, earlier));
    }
}
