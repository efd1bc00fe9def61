package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Schema;
import dev.millrace.rows.WithColumns;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How to take apart rows of one structure: which fields they have, in which order they become columns, and what is
 * known about each. A plan serves every row that passes its guards.
 */
abstract class RowPlan {
    /** The fields, each with what its declared type says, or {@link ColumnType#NULL}. */
    final Schema fields;

    RowPlan(Schema fields) {
        this.fields = fields;
    }

    /** Inspects a record, map or {@link Row}. Returns null for a map with a key that is not a string. */
    static @Nullable RowPlan inspect(Object row) {
        if (row instanceof WithColumns<?> joined) {
            return JoinedPlan.of(joined);
        }
        if (row instanceof Map<?, ?> map) {
            return MapPlan.of(map);
        }
        return row instanceof Row view ? new ViewPlan(view.schema()) : new RecordPlan(row.getClass());
    }

    /** Puts the row's values in {@code values}, in the order of {@link #fields}. Returns false if a guard fails. */
    abstract boolean read(Object row, @Nullable Object[] values);

    /** Names the guard that the row fails. */
    abstract String failedGuard(Object row);

    /** Returns the kind that every value of a field has unless it is missing, or null if no guard ensures one. */
    @Nullable
    Kind kind(int field) {
        return null;
    }

    /** Guards on the class, which fixes the keys and their declared types. */
    static final class RecordPlan extends RowPlan {
        final Class<?> type;
        final RecordShape shape;

        RecordPlan(Class<?> type) {
            super(RecordShape.of(type).declared);
            this.type = type;
            this.shape = RecordShape.of(type);
        }

        @Override
        boolean read(Object row, @Nullable Object[] values) {
            if (row.getClass() != type) {
                return false;
            }
            for (int i = 0; i < fields.size(); i++) {
                values[i] = shape.get(i, row);
            }
            return true;
        }

        @Override
        String failedGuard(Object row) {
            return "class: " + type.getName() + " became " + row.getClass().getName();
        }
    }

    /** Guards on the schema of a {@link Row}, whose columns keep their types. */
    private static final class ViewPlan extends RowPlan {
        ViewPlan(Schema schema) {
            super(schema);
        }

        @Override
        boolean read(Object row, @Nullable Object[] values) {
            if (!(row instanceof Row view) || !view.schema().equals(fields)) {
                return false;
            }
            for (int i = 0; i < fields.size(); i++) {
                values[i] = view.get(fields.names().get(i));
            }
            return true;
        }

        @Override
        String failedGuard(Object row) {
            return "schema: the row does not have the columns " + fields;
        }
    }
}
