package dev.millrace.files.internal.parquet;

import dev.millrace.rows.ColumnType;
import java.util.function.UnaryOperator;

/**
 * Makes a column's values of those that are stored.
 *
 * @param values takes an array of a Parquet type, with {@code byte[]} elements for the binary ones. It returns an array of the type's
 *     numbers, or else of objects
 */
record Conversion(ColumnType type, UnaryOperator<Object> values) {}
