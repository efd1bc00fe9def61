package dev.millrace.loaders.internal.plan;

import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.Collation;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.codec.SchemaJson;
import dev.millrace.streams.RowFunction;
import dev.millrace.streams.Stages;
import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.stages.Collating;
import dev.millrace.streams.internal.workers.Pool;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Turns each batch into columns. Its saved state is the types that it has reached.
 *
 * @param function a user's own way to do so
 */
public record CollateOperator(
        Collation collation, @Nullable RowFunction<List<Object>, ? extends Map<String, ?>> function, boolean forFitting)
        implements Operator {
    static final String DECLARED = "declared types";

    @Override
    public String name() {
        return "collate";
    }

    @Override
    public boolean has(Trait trait) {
        return trait == Trait.USERS_CODE && function != null;
    }

    @Override
    public void addTo(Assembly graph) {
        Workers workers = graph.pools.workers();
        boolean inColumns = graph.collatedElsewhere;
        boolean onlyForFeatures = (forFitting || graph.plan.features() != null)
                && graph.plan.batchSteps().isEmpty();
        graph.collate(
                name(),
                (name, before, earlier) -> function == null
                        ? Collating.collate(
                                workers, name, before, Pool.collatorOf(workers, collation, !onlyForFeatures), earlier)
                        : Stages.collateWith(
                                workers,
                                name,
                                before,
                                chunk -> inColumns ? chunk.rows().columns() : function.apply(chunk.values()),
                                collation,
                                earlier));
    }

    @Override
    public List<DataLoader.StageInfo> describe() {
        return List.of(new DataLoader.StageInfo(name(), collation.declared().toString()));
    }

    @Override
    public void identify(Fingerprint fingerprint) {
        fingerprint.put(DECLARED, describe(collation.declared()));
    }

    /** In order of name, since they may come from a map whose order differs in each process. */
    static String describe(Schema declared) {
        Schema sorted = Schema.of(new TreeMap<>(declared.toMap()));
        boolean coded = ColumnType.contains(
                new ColumnType.Struct(sorted),
                type -> type instanceof ColumnType.Category || type instanceof ColumnType.MultiHot);
        return "[" + sorted + "]"
                + (coded
                        ? " with vocabularies #%08x"
                                .formatted(SchemaJson.write(sorted).toString().hashCode())
                        : "");
    }

    /** Returns the columns that have a vocabulary which still grows. */
    public List<String> growingCategories() {
        Schema declared = collation.declared();
        return declared.names().stream()
                .filter(name -> ColumnType.contains(
                        declared.type(name),
                        type -> type instanceof ColumnType.Category category
                                && !category.vocabulary().isFrozen()))
                .toList();
    }
}
