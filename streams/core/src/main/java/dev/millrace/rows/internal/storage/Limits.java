package dev.millrace.rows.internal.storage;

import dev.millrace.rows.Schema;

/** The limits on one row's size and nesting. */
public final class Limits {
    /** The deepest that lists, sets, maps and records may nest, counting the row itself. */
    public static final int MAX_DEPTH = 32;

    /** The most values in the lists, sets, maps and records of one row: 2^24. A primitive array counts as one. */
    public static final int MAX_ITEMS = 1 << 24;

    /** The most keys that one row may bring which no row before it and no other of its batch has. */
    public static final int MAX_OWN_KEYS = 4096;

    /** The most keys that may have gathered from earlier rows, and be absent from a batch that brings more. */
    public static final int MAX_ABSENT_KEYS = 10_000;

    /** The most places that the keys of some maps may leave empty in the others. */
    public static final int MAX_EMPTY_CELLS = 1 << 22;

    /** The most decimal places that are written out. */
    public static final int MAX_SCALE = 76;

    private Limits() {}

    public static BadValue tooDeep() {
        return new BadValue("the value nests more than " + MAX_DEPTH + " levels deep, or contains itself");
    }

    public static void checkItems(long count) {
        if (count > MAX_ITEMS) {
            throw new BadValue("the lists and maps of one row hold more than " + MAX_ITEMS
                    + " values; hold the numbers in arrays, or split the row");
        }
    }

    public static void checkColumnCount(int count) {
        if (count > Schema.MAX_COLUMNS) {
            throw new BadValue("there are more than " + Schema.MAX_COLUMNS
                    + " columns or keys; hold values with open-ended keys in a list or a SparseVector");
        }
    }

    public static BadValue openEndedKeys(String problem) {
        return new BadValue(
                problem
                        + "; hold values with open-ended keys in a list or a SparseVector, or declare their column as OBJECT or as ColumnType.map(...)");
    }
}
