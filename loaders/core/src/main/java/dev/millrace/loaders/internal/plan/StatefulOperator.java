package dev.millrace.loaders.internal.plan;

import dev.millrace.spi.StatefulStep;
import dev.millrace.streams.Stages;
import java.util.function.Supplier;

/** A step on a stream's rows whose state is saved with the position. */
public record StatefulOperator<T, R>(Supplier<? extends StatefulStep<? super T, R>> steps) implements Operator {
    @Override
    public String name() {
        return "mapWithState";
    }

    @Override
    public boolean has(Trait trait) {
        return trait == Trait.USERS_CODE || trait == Trait.CHANGES_ROW_COUNT || trait == Trait.SAVED_MEMORY;
    }

    @Override
    public void addTo(Assembly graph) {
        graph.via(Stages.<T, R>mapWithState(graph.pools.workers(), steps, graph.ledger(), graph.statefulSteps++));
    }

    @Override
    public void identify(Fingerprint fingerprint) {
        fingerprint.rowStep(name());
        fingerprint.count("the number of steps with state");
    }
}
