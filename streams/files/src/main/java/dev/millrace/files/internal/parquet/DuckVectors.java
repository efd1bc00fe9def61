package dev.millrace.files.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Tensor;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.duckdb.DuckDBReadableVector;
import org.jspecify.annotations.Nullable;

/** Copies DuckDB's flat vectors into columns. */
final class DuckVectors {
    // The driver offers only a call for each value, which costs half as much again as reading the file.
    private static final Field DATA = field("data");
    private static final Field VALIDITY = field("validity");

    private DuckVectors() {}

    static Column copy(DuckDBReadableVector vector, ColumnType type) {
        int size = (int) vector.rowCount();
        BitSet missing = missing(vector, size);
        ColumnType.Dense layout = type.layout();
        if (layout == null) {
            return Column.of(
                    type,
                    IntStream.range(0, size)
                            .mapToObj(i -> missing.get(i) ? null : vector.getString(i))
                            .toList());
        }
        ByteBuffer data = requireNonNull(buffer(DATA, vector));
        int bytes = layout.element().bytes();
        if (data.capacity() != size * bytes) {
            throw new IllegalStateException("DuckDB gave " + vector.getType() + " for " + type);
        }
        byte[] zero = new byte[bytes];
        missing.stream().forEach(row -> data.put(row * bytes, zero)); // These hold whatever was there before.
        return Column.of(type, Tensor.read(data, layout.element(), size), missing);
    }

    private static BitSet missing(DuckDBReadableVector vector, int size) {
        ByteBuffer validity = buffer(VALIDITY, vector);
        BitSet missing = new BitSet(0);
        if (validity != null) {
            missing.set(0, size);
            missing.andNot(BitSet.valueOf(validity.asLongBuffer()));
        }
        return missing;
    }

    private static @Nullable ByteBuffer buffer(Field field, DuckDBReadableVector vector) {
        try {
            return (ByteBuffer) field.get(vector);
        } catch (IllegalAccessException e) {
            throw new LinkageError("The field was made accessible", e);
        }
    }

    private static Field field(String name) {
        try {
            Field field = DuckDBReadableVector.class.getDeclaredField(name);
            field.setAccessible(true);
            return field;
        } catch (NoSuchFieldException e) {
            throw new LinkageError("This version of DuckDB is not supported", e);
        }
    }
}
