package dev.millrace.files.internal.parquet;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.ObjectStorage;
import dev.millrace.rows.internal.storage.Storage;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Makes a column's values of those that are stored.
 *
 * @param values takes an array of a Parquet type, with {@code byte[]} elements for the binary ones. It returns an array of the type's
 *     numbers, or else of objects
 */
record Conversion(ColumnType type, UnaryOperator<Object> values) {
    /** Text that is stored as UTF-8, and so can be copied as it is. */
    static final Conversion UTF8 = ofBytes(ParquetTexts::utf8);

    private static final UnaryOperator<Object> UNCHANGED = UnaryOperator.identity();

    static Conversion asItIs(ColumnType type) {
        return new Conversion(type, UNCHANGED);
    }

    boolean changesNothing() {
        return values.equals(UNCHANGED);
    }

    static Conversion ofBytes(Function<byte[], String> text) {
        return new Conversion(
                ColumnType.STRING,
                stored -> Arrays.stream((Object[]) stored)
                        .map(bytes -> text.apply((byte[]) bytes))
                        .toArray());
    }

    static Storage storageOf(ColumnType type, Object array) {
        return array instanceof Object[] objects
                ? new ObjectStorage(type, objects)
                : new DenseStorage(type, Array.getLength(array), array, new BitSet(0));
    }

    static Object arrayOf(Storage values) {
        return values instanceof DenseStorage dense ? dense.array() : ((ObjectStorage) values).values();
    }

    Storage apply(Object stored) {
        return storageOf(type, values.apply(stored));
    }

    /** Converts each value by itself. One that has no value of the type is reported by its index, and stays zero or null. */
    Storage oneByOne(Object stored, BiConsumer<Integer, String> refused) {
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
        return storageOf(type, converted);
    }
}
