package dev.millrace.rows.internal.collate;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.WithColumns;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Elements;
import java.util.Collection;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads one value of a row that has not been collated yet. */
public final class Fields {
    private Fields() {}

    /**
     * Returns the length that a column gives a row: its value if that is a whole number, or else the length of its list,
     * array, tensor or string. A row that has no keys is its own column {@value Collator#VALUE}.
     */
    public static long lengthOf(@Nullable Object row, String column) {
        Object value = valueOf(row, column);
        if (value instanceof Number number && Elements.isWhole(value)) {
            return number.longValue();
        }
        if (value instanceof Collection<?> items) {
            return items.size();
        }
        if (value instanceof CharSequence text) {
            return text.length();
        }
        int[] shape = value == null
                ? null
                : value instanceof Object[] items ? new int[] {items.length} : Tensors.shapeOf(value);
        if (shape == null || shape.length == 0) {
            throw new DataException(
                    "column \"" + column + "\" must give a length, and holds " + BadValue.describe(value));
        }
        return shape[0];
    }

    private static @Nullable Object valueOf(@Nullable Object row, String column) {
        if (row instanceof WithColumns<?> joined) {
            return joined.columns().containsKey(column)
                    ? joined.columns().get(column)
                    : valueOf(joined.value(), column);
        }
        if (row instanceof Row view) {
            return view.get(column);
        }
        if (row instanceof Map<?, ?> map) {
            return map.get(column);
        }
        if (row instanceof Record) {
            RecordShape shape = RecordShape.of(row.getClass());
            return shape.get(shape.declared.positionOf(column), row);
        }
        return column.equals(Collator.VALUE) ? row : null;
    }
}
