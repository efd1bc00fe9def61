package dev.millrace.rows;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** One reference a row, null if missing: a string, a byte array, a tensor, a sparse vector or a user's object. */
record ObjectVector(ColumnType type, @Nullable Object[] values) implements Vector {
    @Override
    public int size() {
        return values.length;
    }

    @Override
    public boolean isMissing(int row) {
        return values[row] == null;
    }

    @Override
    public Object value(int row) {
        return requireNonNull(values[row]);
    }

    @Override
    public long bytes(int row) {
        return Limits.bytesOf(values[row]);
    }
}
