package dev.millrace.streams.internal.steps;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.internal.chunks.Chunks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A step with state that keeps rows in columns of its own. Their types widen as the rows need, and a value that fits none is a bad record. */
public abstract class ColumnStep implements SplitStep<Row, Row> {
    protected Schema schema = Schema.empty();

    /** Takes rows that have the types that {@link #widenTo} was last given. */
    protected abstract List<Row> take(Rows rows, Outcomes outcomes);

    /** Gives what it holds these types. It has the earlier ones in {@link #schema} until this returns. */
    protected abstract void widenTo(Schema wider);

    /** Returns the type in which it keeps a column that would otherwise have this one. */
    protected ColumnType keptAs(String name, ColumnType type, boolean hasMissing) {
        return type;
    }

    @Override
    public final List<Row> accept(Chunk<Row> chunk, Outcomes outcomes) {
        Rows rows = chunk.rows();
        List<List<Row>> outputs = new ArrayList<>();
        for (int from = 0, to; from < rows.size(); from = to + 1) {
            to = rows.size();
            DataException misfit = null;
            Rows fitting = null;
            while (fitting == null && to > from) {
                try {
                    fitting = converted(rows.subList(from, to));
                } catch (DataException e) {
                    misfit = e;
                    to = from
                            + rows.origins()
                                    .subList(from, to)
                                    .indexOf(e.origin().orElseThrow(() -> e));
                }
            }
            Shifted shifted = new Shifted(outcomes, from);
            if (fitting != null) {
                outputs.add(take(adopted(fitting), shifted));
            }
            if (shifted.hasStopped || (misfit != null && !outcomes.failed(to, misfit))) {
                break;
            }
        }
        return Chunks.joinValues(outputs);
    }

    /** Returns the rows in types that hold them and all earlier ones. It changes nothing. */
    protected final Rows converted(Rows rows) {
        Map<String, ColumnType> types = schema.widen(rows.schema()).toMap();
        types.replaceAll((name, type) -> keptAs(
                name,
                ColumnType.contains(type, ColumnType.OBJECT::equals) ? schema.type(name) : type,
                !rows.schema().has(name) || rows.column(name).missingCount() > 0));
        return rows.as(Schema.of(types));
    }

    /** Makes the types of {@link #converted} rows its own. */
    protected final Rows adopted(Rows converted) {
        if (!converted.schema().equals(schema)) {
            try {
                widenTo(converted.schema());
            } catch (DataException e) {
                throw new DataException(
                        "From %s on, the columns are %s, and an earlier row does not fit that: %s. Declare the types with columnType"
                                .formatted(converted.origins().get(0), converted.schema(), e.problem()),
                        e);
            }
            schema = converted.schema();
        }
        return converted;
    }

    private static final class Shifted implements Outcomes {
        private final Outcomes all;
        private final int first;
        boolean hasStopped;

        Shifted(Outcomes all, int first) {
            this.all = all;
            this.first = first;
        }

        @Override
        public void gave(int row, int outputs) {
            all.gave(first + row, outputs);
        }

        @Override
        public boolean failed(int row, Throwable cause) {
            hasStopped = !all.failed(first + row, cause);
            return !hasStopped;
        }
    }
}
