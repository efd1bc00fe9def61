package dev.millrace.loaders.internal.plan;

import dev.millrace.loaders.DataLoader;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Step;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;

/**
 * A step on rows that has no saved state. It is made anew for each epoch.
 *
 * @param identity its words in saved state
 */
public record RowOperator(
        String name, String detail, String identity, Set<Trait> traits, LongFunction<Step<?, ?>> ofEpoch)
        implements Operator {
    public static RowOperator of(String name, Step<?, ?> step, Trait... traits) {
        return new RowOperator(name, "", name, Set.of(traits), epoch -> step);
    }

    @Override
    public boolean has(Trait trait) {
        return traits.contains(trait);
    }

    @Override
    public void addTo(Assembly graph) {
        Step<Object, Object> step = stepOf(graph.start.epoch());
        if (has(Trait.SERIAL)) {
            graph.via(Stages.parallel(graph.pools.serial(), name, step::apply));
        } else {
            graph.fuse(name, step);
        }
    }

    @Override
    public List<DataLoader.StageInfo> describe() {
        return List.of(new DataLoader.StageInfo(name, detail));
    }

    @Override
    public void identify(Fingerprint fingerprint) {
        fingerprint.rowStep(identity);
    }

    @Override
    public Optional<Step<Object, Object>> portable(long epoch) {
        return has(Trait.SERIAL) ? Optional.empty() : Optional.of(stepOf(epoch));
    }

    @SuppressWarnings("unchecked")
    private Step<Object, Object> stepOf(long epoch) {
        return (Step<Object, Object>) ofEpoch.apply(epoch);
    }
}
