package dev.millrace.files.internal.parquet;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import java.lang.reflect.Array;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;

/**
 * Makes a column's values of those that are stored.
 *
 * @param values takes an array of a Parquet type, with {@code byte[]} elements for the binary ones. It returns an array of the type's
 *     numbers, or else of objects
 */
record Conversion(ColumnType type, UnaryOperator<Object> values) {
    /** Converts each value by itself. One that has no value of the type is reported by its index, and stays zero or null. */
    Object oneByOne(Object stored, BiConsumer<Integer, String> refused) {
        Class<?> from = stored.getClass().getComponentType();
        Class<?> to = values.apply(Array.newInstance(from, 0)).getClass().getComponentType();
        Object converted = Array.newInstance(to, Array.getLength(stored));
        Object one = Array.newInstance(from, 1);
        for (int i = 0; i < Array.getLength(stored); i++) {
            System.arraycopy(stored, i, one, 0, 1);
            try {
                System.arraycopy(values.apply(one), 0, converted, i, 1);
            } catch (DataException e) {
                refused.accept(i, String.valueOf(e.getMessage()));
            } catch (ArithmeticException e) {
                refused.accept(i, "the value is past the range of " + type);
            }
        }
        return converted;
    }
}
