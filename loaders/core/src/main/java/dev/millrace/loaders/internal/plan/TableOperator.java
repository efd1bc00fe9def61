package dev.millrace.loaders.internal.plan;

import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.Collation;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.PackOptions;
import dev.millrace.streams.ReplayOptions;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.RowSteps;
import dev.millrace.streams.internal.chunks.Tabling;
import dev.millrace.streams.internal.steps.Documents;
import dev.millrace.streams.internal.steps.ReplayBuffer;
import dev.millrace.streams.internal.steps.RowPacker;
import dev.millrace.streams.internal.steps.StepKind;
import dev.millrace.streams.internal.windows.WindowShape;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * A built-in step with state. Workers turn its rows into columns, so that its one thread for a split has only those to go through.
 *
 * @param detail the settings that its state is valid for
 * @param needs the columns that it cannot do without
 * @param toColumns makes an epoch's step that comes before it
 */
public record TableOperator(
        String name,
        String detail,
        Set<Trait> traits,
        List<String> needs,
        RowUse use,
        Supplier<Step<Object, Row>> toColumns,
        Function<Assembly, StepKind<Row, Row>> kind)
        implements Operator {
    public static TableOperator pack(String column, int length, PackOptions options, Collation types) {
        if (length < 1 || length > RowPacker.MAX_LENGTH) {
            throw new IllegalArgumentException(
                    "pack needs a length from 1 to " + RowPacker.MAX_LENGTH + " tokens, got " + length);
        }
        List<String> columns =
                Stream.concat(Stream.of(column), options.alongWith().stream()).toList();
        if (Set.copyOf(columns).size() < columns.size()
                || !Collections.disjoint(columns, RowPacker.addedColumns(column))) {
            throw new IllegalArgumentException("pack adds " + RowPacker.addedColumns(column)
                    + ", and takes each other column once, got " + columns);
        }
        boolean whole = options.wholeDocuments();
        Collation own = checked(types);
        return new TableOperator(
                RowPacker.NAME,
                String.join(", ", columns) + " in rows of " + length + (whole ? ", whole" : ""),
                Set.of(),
                columns,
                new RowUse(true, Set.copyOf(columns)),
                () -> new Documents(columns, whole ? length : Integer.MAX_VALUE, new Tabling(own, Schema.empty())),
                graph -> RowPacker.kind(columns, length, whole));
    }

    public static TableOperator windows(WindowShape shape, Collation types) {
        return new TableOperator(
                WindowShape.NAME,
                shape.toString(),
                shape.options().splitsApart() ? Set.of() : Set.of(Trait.HANDS_ON),
                shape.needs(),
                new RowUse(true, null),
                storable(types),
                graph -> shape.kind());
    }

    public static TableOperator replay(double share, ReplayOptions options, Collation types) {
        if (!(share > 0 && share <= ReplayBuffer.MAX_SHARE)) {
            throw new IllegalArgumentException("The share of replayed rows must be above 0 and at most "
                    + ReplayBuffer.MAX_SHARE + ", got " + share);
        }
        return new TableOperator(
                ReplayBuffer.NAME,
                "a share of %s from %s %d rows"
                        .formatted(share, options.recent() ? "the latest" : "a reservoir of", options.rows()),
                Set.of(Trait.HANDS_ON, Trait.REPLAYS),
                List.of(),
                new RowUse(true, null),
                storable(types),
                graph -> ReplayBuffer.kind(share, options, graph.plan.input().shuffleOf(graph.start.epoch())));
    }

    /** Returns this step with functions that change the columns first. */
    public TableOperator after(List<UnaryOperator<Rows>> functions) {
        Supplier<Step<Object, Row>> all = () -> {
            Step<Object, Row> step = toColumns.get();
            for (UnaryOperator<Rows> function : functions) {
                step = step.andThen(RowSteps.onTables(function));
            }
            return step;
        };
        return new TableOperator(name, detail, traits, List.of(), use, all, kind);
    }

    private static Supplier<Step<Object, Row>> storable(Collation types) {
        Collation own = checked(types).withoutObjects();
        if (ColumnType.contains(new ColumnType.Struct(types.declared()), ColumnType.OBJECT::equals)) {
            throw new IllegalArgumentException(
                    "A step with state saves its rows, so none of their columns can hold objects");
        }
        return () -> new Tabling(own, Schema.empty())::apply;
    }

    private static Collation checked(Collation types) {
        List<String> growing = new CollateOperator(types, null, false).growingCategories();
        if (!growing.isEmpty()) {
            throw new IllegalArgumentException("Categories get their codes batch by batch, so declare \""
                    + growing.get(0) + "\" after the steps with state, or freeze its vocabulary");
        }
        return types;
    }

    @Override
    public boolean has(Trait trait) {
        return trait == Trait.CHANGES_ROW_COUNT || trait == Trait.SAVED_MEMORY || traits.contains(trait);
    }

    @Override
    public void addTo(Assembly graph) {
        Step<Object, Row> step = toColumns.get();
        graph.fuse("to columns", chunk -> {
            Chunk<Row> rows = step.apply(chunk);
            return rows.withValues(Chunks.typed(rows.values()));
        });
        graph.remembering(kind.apply(graph));
    }

    @Override
    public List<DataLoader.StageInfo> describe() {
        return List.of(new DataLoader.StageInfo(name, detail));
    }

    @Override
    public void identify(Fingerprint fingerprint) {
        fingerprint.rowStep(name + (has(Trait.HANDS_ON) ? " through the files" : ""));
        fingerprint.stepWithState();
        fingerprint.settingsOfStep(name + " of " + detail);
    }

    @Override
    public Optional<String> remedy() {
        return Optional.of(name + " has one thread for each split; use more partitions or files");
    }

    /** Returns the rows with NaN for each missing number of these columns, as a window has it. */
    public static Rows withNaNs(Rows rows, List<String> names) {
        Map<String, Object> columns = null;
        for (String name : names) {
            Column column = rows.column(name);
            if (column.missingCount() > 0
                    && (column.type() instanceof ColumnType.Dense
                            || column.type().equals(ColumnType.NULL))) {
                columns = columns == null ? rows.columns() : columns;
                columns.put(
                        name,
                        column.as(new ColumnType.Dense(
                                        ElementType.FLOAT64,
                                        column.type() instanceof ColumnType.Dense dense ? dense.shape() : List.of()))
                                .withMissingAs(Double.NaN));
            }
        }
        return columns == null ? rows : Rows.of(columns).withOrigins(rows.origins());
    }
}
