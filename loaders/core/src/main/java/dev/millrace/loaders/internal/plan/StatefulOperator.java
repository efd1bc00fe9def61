package dev.millrace.loaders.internal.plan;

import dev.millrace.spi.StatefulStep;
import dev.millrace.streams.internal.steps.UsersStep;
import java.util.function.Supplier;

/** A step on a stream's rows whose state is saved with the position. */
public record StatefulOperator<T, R>(Supplier<? extends StatefulStep<? super T, R>> steps) implements Operator {
    @Override
    public String name() {
        return UsersStep.NAME;
    }

    @Override
    public boolean has(Trait trait) {
        return trait == Trait.USERS_CODE || trait == Trait.CHANGES_ROW_COUNT || trait == Trait.SAVED_MEMORY;
    }

    @Override
    public void addTo(Assembly graph) {
        graph.remembering(UsersStep.<T, R>kind(steps));
    }

    @Override
    public void identify(Fingerprint fingerprint) {
        fingerprint.rowStep(name());
        fingerprint.stepWithState();
    }
}
