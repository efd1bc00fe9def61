package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ColumnType;
import org.jspecify.annotations.Nullable;

/** The storage of one column of one chunk. Immutable once built. */
public sealed interface Storage
        permits DenseStorage, TextStorage, CodedStorage, ListStorage, StructStorage, ObjectStorage {
    ColumnType type();

    int size();

    boolean isMissing(int row);

    boolean hasMissing();

    /** Returns the value of a row that is not missing. */
    Object value(int row);

    /** Returns about how much memory a row takes. It depends on the row's value and type alone. */
    long bytes(int row);

    /** Returns what every row takes, or -1 if rows may differ. */
    default long bytesOfEach() {
        return -1;
    }

    default long bytes(int from, int to) {
        if (bytesOfEach() >= 0) {
            return (to - from) * bytesOfEach();
        }
        long bytes = 0;
        for (int row = from; row < to; row++) {
            bytes += bytes(row);
        }
        return bytes;
    }

    default @Nullable Object get(int row) {
        return isMissing(row) ? null : value(row);
    }
}
