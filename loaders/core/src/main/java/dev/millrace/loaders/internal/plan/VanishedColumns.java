package dev.millrace.loaders.internal.plan;

import akka.japi.Pair;
import akka.stream.javadsl.Flow;
import dev.millrace.features.Features;
import dev.millrace.internal.Shown;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.WithColumns;
import dev.millrace.rows.internal.storage.Paths;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Parsed;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Ends a run when a fitted column no longer arrives, as after a producer has renamed it. The model would otherwise learn on with the mean in
 * its place. A key whose value is null has arrived.
 */
record VanishedColumns(Features features) implements Operator {
    /** So many rows in a row may lack a column that every fitted row had. */
    private static final long LEAST_ROWS = 500;

    /** One that half of them lacked may be absent for so many more, since kinds of event come in bursts. */
    private static final long ROWS_AT_EVEN_ODDS = 10_000;

    @Override
    public String name() {
        return "columns";
    }

    @Override
    public void addTo(Assembly graph) {
        long[] allowed = features.columns().stream()
                .mapToDouble(name -> features.missingShare(name).orElse(0.5))
                .mapToLong(share -> (long) (LEAST_ROWS
                        + Math.max(ROWS_AT_EVEN_ODDS / (1 - share), (double) features.fittedRows()) * share))
                .toArray();
        graph.via(Flow.<Chunk<Object>>create()
                .statefulMap(
                        () -> new Watch(features, allowed),
                        (watch, chunk) -> Pair.create(watch, watch.check(chunk)),
                        watch -> Optional.empty()));
    }

    @Override
    public List<DataLoader.StageInfo> describe() {
        return List.of();
    }

    @Override
    public void identify(Fingerprint fingerprint) {}

    private static final class Watch {
        private final Features features;
        private final List<String> columns;
        private final long[] allowed;
        private final long[] absent;
        private final @Nullable Origin[] since;

        /** The last table's, if it had every column. */
        private Schema whole = Schema.empty();

        Watch(Features features, long[] allowed) {
            this.features = features;
            columns = features.columns();
            this.allowed = allowed;
            absent = new long[allowed.length];
            since = new Origin[allowed.length];
        }

        Chunk<Object> check(Chunk<Object> chunk) {
            List<?> values = chunk.values();
            if (chunk.isEmpty()
                    || (values instanceof Rows table && table.schema().equals(whole))) {
                return chunk;
            }
            boolean hasAll = true;
            Object last = values.get(values.size() - 1);
            for (int i = 0; i < absent.length; i++) {
                int lacking = lastLacking(values, last, i);
                hasAll &= lacking == 0;
                absent[i] = lacking < chunk.size() ? 0 : absent[i];
                since[i] = absent[i] == 0 && lacking > 0 ? chunk.origins().get(chunk.size() - lacking) : since[i];
                absent[i] += lacking;
                // Every row of a table has the same columns, so there is no more to wait for.
                if (absent[i] >= allowed[i]
                        || (lacking > 0
                                && values instanceof Rows
                                && features.missingShare(columns.get(i)).orElse(0) == 0)) {
                    throw new DataException(
                            "The features were fitted with the column %s, and the %d rows from %s on lack it. If it has been renamed, rename it back in a map; give null for a value that is missing"
                                    .formatted(Shown.quoted(columns.get(i)), absent[i], since[i]));
                }
            }
            whole = hasAll && values instanceof Rows table ? table.schema() : Schema.empty();
            return chunk;
        }

        /** Returns how many rows at the end lack a column. For a rare one, which would take an object for most rows, decoded columns answer for all. */
        private int lastLacking(List<?> values, @Nullable Object last, int column) {
            String path = columns.get(column);
            if (has(last, path)) {
                return 0;
            }
            Optional<Boolean> any = values instanceof Parsed<?> parsed
                    ? parsed.have(path)
                    : values instanceof Rows ? Optional.of(false) : Optional.empty();
            if (any.isPresent() && (!any.get() || allowed[column] > LEAST_ROWS + ROWS_AT_EVEN_ODDS)) {
                return any.get() ? 0 : values.size();
            }
            int lacking = 1;
            while (lacking < values.size() && !has(values.get(values.size() - 1 - lacking), path)) {
                lacking++;
            }
            return lacking;
        }

        private static boolean has(@Nullable Object row, String path) {
            if (row instanceof WithColumns<?> joined) {
                return has(joined.columns(), path) || has(joined.value(), path);
            }
            return row instanceof Map<?, ?> map
                    ? Paths.leadsSomewhere(map, path)
                    : !(row instanceof Row view) || Paths.leadsSomewhere(view.schema(), path);
        }
    }
}
