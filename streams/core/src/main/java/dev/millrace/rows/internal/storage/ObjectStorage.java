package dev.millrace.rows.internal.storage;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One reference a row, null if missing: a string, a byte array, a tensor, a sparse vector or a user's object. */
public record ObjectStorage(ColumnType type, @Nullable Object[] values) implements Storage {
    @Override
    public int size() {
        return values.length;
    }

    @Override
    public boolean isMissing(int row) {
        return values[row] == null;
    }

    @Override
    public boolean hasMissing() {
        return Arrays.asList(values).contains(null);
    }

    @Override
    public Object value(int row) {
        return requireNonNull(values[row]);
    }

    @Override
    public long bytes(int row) {
        if (type.equals(ColumnType.STRING)) {
            return TextStorage.bytesOf((String) values[row]);
        }
        return type.equals(ColumnType.OBJECT) && values.length > 1
                ? new Weigher().follow(values[row == 0 ? 1 : row - 1]).next(values[row])
                : new Weigher().next(values[row]);
    }
}
