package dev.millrace.rows;

/**
 * The settings of collation. Immutable.
 *
 * @param declared columns whose types are pinned: a value that does not fit is an error
 * @param closed whether a column that is not declared is an error
 * @param objectsAllowed whether values that fit no other type make an object column, or an error
 */
public record Collation(Schema declared, boolean closed, boolean objectsAllowed) {
    /** Takes every type from the values, and falls back on object columns. */
    public static final Collation INFERRED = new Collation(Schema.empty(), false, true);

    /** Pins the whole schema. A declared column that a row lacks is missing there. */
    public Collation withSchema(Schema schema) {
        return new Collation(schema, true, objectsAllowed);
    }

    /** Pins one column. */
    public Collation withColumn(String name, ColumnType type) {
        return new Collation(declared.with(name, type), closed, objectsAllowed);
    }

    public Collation withoutObjects() {
        return new Collation(declared, closed, false);
    }
}
