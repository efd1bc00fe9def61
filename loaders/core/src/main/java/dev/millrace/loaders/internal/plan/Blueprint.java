package dev.millrace.loaders.internal.plan;

import static java.util.Objects.requireNonNullElse;

import dev.millrace.loaders.Construction;
import dev.millrace.loaders.DataLoader;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** What a {@link DataLoader} holds. It changes only while the loader is being made, before anybody else has it. */
public final class Blueprint {
    private volatile Plan plan;
    private volatile @Nullable Construction init;
    private volatile @Nullable DataLoader original;

    public Blueprint(Plan plan) {
        this.plan = plan;
    }

    public static Plan planOf(DataLoader loader) {
        return loader.blueprint().plan;
    }

    /** Returns the loader that one was rebuilt from, or itself. */
    public static DataLoader originalOf(DataLoader loader) {
        return requireNonNullElse(loader.blueprint().original, loader);
    }

    /** Makes a new copy of a loader that of one rank. */
    public static DataLoader place(DataLoader copy, DataLoader original, Input input) {
        Blueprint blueprint = copy.blueprint();
        blueprint.original = original;
        blueprint.plan = blueprint.plan.with(input);
        return copy;
    }

    /** Returns a plain loader with a changed plan. Placing it starts from an original that is changed alike. */
    public DataLoader changed(UnaryOperator<Plan> change) {
        DataLoader copy = new DataLoader(change.apply(plan));
        DataLoader from = original;
        return from == null ? copy : place(copy, from.blueprint().changed(change), plan.input());
    }

    public @Nullable Construction init() {
        return init;
    }

    public void recordInit(Construction record) {
        init = record;
    }
}
