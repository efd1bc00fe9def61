package dev.millrace.loaders.internal.plan;

import dev.millrace.features.Features;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.Selection;
import dev.millrace.streams.internal.chunks.Chunks;
import dev.millrace.streams.internal.chunks.Parsed;
import java.util.List;
import java.util.Map;

/**
 * Encodes a stream's chunks before they are shuffled, when their values lie side by side, and keeps the result with them. That changes only
 * speed: a row's numbers depend on that row alone, and {@link EncodeOperator} does whatever was not done here.
 */
record EarlyEncoding(Features features) implements Operator {
    /** No window weighs the results, so they must be small. Wide ones gain nothing either. */
    private static final int MOST_COLUMNS = 64;

    static boolean suits(Features features) {
        return features.width() + 2 * features.inputs().size() <= MOST_COLUMNS;
    }

    @Override
    public String name() {
        return "encode";
    }

    @Override
    public List<DataLoader.StageInfo> describe() {
        return List.of();
    }

    @Override
    public void addTo(Assembly graph) {
        graph.fuse(name(), chunk -> {
            if (chunk.values() instanceof Parsed<Object> parsed) {
                return chunk.withValues(parsed.withColumns(this::encoded));
            }
            return (Object) chunk.values() instanceof Rows rows ? chunk.withValues(Chunks.<Object>typed(encoded(rows))) : chunk;
        });
    }

    private Rows encoded(Rows given) {
        if (given.isEmpty() || given.schema().size() == 0) {
            return given;
        }
        Rows rows = Selection.in(given).isRange() ? given : given.compact();
        Map<String, Tensor> tensors;
        try {
            tensors = features.encode(rows);
        } catch (RuntimeException e) {
            return given; // It fails again in its batch, after the batches before that.
        }
        // Lists of codes are padded to the longest of their batch.
        if (tensors.entrySet().stream().anyMatch(column -> column.getValue().rank() > 1 && !column.getKey().equals(Features.FEATURES))) {
            return given;
        }
        return new Rows(rows.schema(), Selection.in(rows).with(Selection.in(Rows.of(tensors)).chunk(0)), rows.origins());
    }
}
