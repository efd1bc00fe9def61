package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;

/**
 * What is known of a column's type before its values are looked at.
 *
 * @param pinned whether values must fit {@code type}; otherwise they may widen it
 */
record Target(ColumnType type, boolean pinned) {
    static final Target ANY = new Target(ColumnType.NULL, false);

    static Target atLeast(ColumnType type) {
        return new Target(type, false);
    }

    static Target exactly(ColumnType type) {
        return new Target(type, !type.equals(ColumnType.NULL));
    }

    /** Returns the target of a type nested in this one. */
    Target inner(ColumnType inner) {
        return pinned ? exactly(inner) : atLeast(inner);
    }

    /** Whether the values need no inspection. A declared number, say, holds any value that Java let into it. */
    boolean isSettled() {
        return pinned
                || (type instanceof ColumnType.Dense dense && dense.shape().isEmpty())
                || type instanceof ColumnType.Category
                || type instanceof ColumnType.MultiHot;
    }
}
