package dev.millrace.rows.internal.collate;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Schema;
import dev.millrace.rows.WithColumns;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Takes records, maps and rows apart through their plans, and builds a column for each key that any of them has. */
final class StructBuilder {
    private final ColumnBuilder columns;
    private final @Nullable Object[] rows;
    private final int depth;
    private final Map<String, Field> fields = new LinkedHashMap<>();

    private @Nullable RowPlan plan;
    private Field[] fieldsOfPlan = {};
    private @Nullable Object[] scratch = {};
    private int firstNonStruct = -1;

    StructBuilder(ColumnBuilder columns, @Nullable Object[] rows, int depth) {
        this.columns = columns;
        this.rows = rows;
        this.depth = depth;
    }

    /**
     * Returns a struct, or an object column if a map has keys that are not strings.
     *
     * @param declared pins the types of some fields of a struct that is not pinned as a whole
     */
    Storage build(Target target, Schema declared) {
        Schema known = ((ColumnType.Struct) target.type()).fields();
        known.names().forEach(this::field);
        if (!readRecordsOfOneClass()) {
            ColumnBuilder.forEachPresent(rows, this::read);
        }
        if (firstNonStruct >= 0) {
            if (target.pinned()) {
                throw BadValue.notA("a record, or a map with string keys", rows[firstNonStruct])
                        .atRow(firstNonStruct);
            }
            return columns.objects(rows, firstNonStruct);
        }
        declared.names().forEach(this::field);
        Map<String, Storage> vectors = new LinkedHashMap<>();
        fields.forEach((name, field) -> {
            try {
                if (target.pinned() && !known.has(name)) {
                    throw new BadValue("the declared schema has no such column; declare it or leave it out")
                            .atRow(field.firstRow);
                }
                Target outer = declared.has(name)
                        ? Target.exactly(declared.type(name))
                        : target.inner(Widening.typeIn(known, name));
                vectors.put(name, field.build(outer));
            } catch (BadValue e) {
                throw e.inField(name);
            }
        });
        StructStorage struct = StructStorage.of(vectors, rows.length, ColumnBuilder.missing(rows));
        // Chunks share a schema that was known, which for many columns is as large as their values.
        return struct.schema.equals(known)
                ? new StructStorage(known, struct.fields, rows.length, ColumnBuilder.missing(rows))
                : struct;
    }

    /** The usual case, read a column at a time and without boxing. */
    private boolean readRecordsOfOneClass() {
        if (rows.length == 0
                || !(rows[0] instanceof Record first)
                || first instanceof Map
                || first instanceof WithColumns) {
            return false;
        }
        for (Object row : rows) {
            if (row != null && row.getClass() != first.getClass()) {
                return false;
            }
        }
        var recordPlan = (RowPlan.RecordPlan) requireNonNull(columns.plans.planFor(first, null));
        use(recordPlan, 0);
        for (int i = 0; i < fieldsOfPlan.length; i++) {
            Field field = fieldsOfPlan[i];
            int component = i;
            if (recordPlan.shape.isPrimitive(component)) {
                field.primitives = recordPlan.shape.primitives(component, rows);
            } else {
                ColumnBuilder.forEachPresent(
                        rows, (record, row) -> field.values[row] = recordPlan.shape.get(component, record));
            }
        }
        return true;
    }

    private void read(Object value, int row) {
        if (plan == null || !plan.read(value, scratch)) {
            RowPlan next = Kind.of(value).form() == Kind.Form.STRUCT ? columns.plans.planFor(value, plan) : null;
            if (next == null) {
                firstNonStruct = firstNonStruct < 0 ? row : firstNonStruct;
                return;
            }
            use(next, row);
            if (!next.read(value, scratch)) {
                throw new BadValue("the map changed while it was read; hand over a new map for each row");
            }
        }
        for (int i = 0; i < fieldsOfPlan.length; i++) {
            fieldsOfPlan[i].values[row] = scratch[i];
        }
    }

    private void use(RowPlan next, int row) {
        checkOwnKeys(next, row);
        plan = next;
        scratch = new Object[next.fields.size()];
        fieldsOfPlan = new Field[scratch.length];
        for (int i = 0; i < scratch.length; i++) {
            fieldsOfPlan[i] = field(next.fields.names().get(i));
            fieldsOfPlan[i].plannedAs(next.fields.types().get(i), next.kind(i), row);
        }
    }

    private Field field(String name) {
        Field field = fields.computeIfAbsent(name, unused -> new Field());
        Limits.checkColumnCount(fields.size());
        return field;
    }

    /** One key's values, and what all the plans that supplied them agree on. */
    private final class Field {
        final @Nullable Object[] values = new Object[rows.length];
        int firstRow = -1;
        ColumnType declared = ColumnType.NULL;

        @Nullable
        Kind kind;

        @Nullable
        DenseStorage primitives;

        void plannedAs(ColumnType planDeclared, @Nullable Kind planKind, int row) {
            if (firstRow < 0) {
                firstRow = row;
                declared = planDeclared;
                kind = planKind;
            } else {
                declared = declared.equals(planDeclared) ? declared : ColumnType.NULL;
                kind = Objects.equals(kind, planKind) ? kind : null;
            }
        }

        Storage build(Target outer) {
            Target target = outer.pinned() ? outer : Target.atLeast(Widening.of(outer.type(), declared));
            if (primitives != null) {
                if (target.type().equals(primitives.type())) {
                    return primitives;
                }
                Arrays.setAll(values, primitives::get);
            }
            return columns.build(values, target, kind, depth + 1);
        }
    }

    /** Refuses a map with far more keys than all others before every row gets a place for each of them. */
    private void checkOwnKeys(RowPlan next, int row) {
        int keys = next.fields.size();
        if (keys > Limits.MAX_OWN_KEYS
                && (long) keys * (rows.length - 1) > Limits.MAX_EMPTY_CELLS
                && rows[row] instanceof Map) {
            long others = IntStream.range(0, rows.length)
                    .filter(other -> other != row)
                    .mapToLong(other -> rows[other] instanceof Map<?, ?> map ? map.size() : 0)
                    .sum();
            if (keys - fields.size() - others > Limits.MAX_OWN_KEYS) {
                throw KeyGrowth.tooManyOwnKeys();
            }
        }
    }
}
