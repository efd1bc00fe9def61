package dev.millrace.files.internal.parquet;

import java.util.function.UnaryOperator;
import dev.millrace.rows.ColumnType;
/**
 * Makes a column's values of those that are stored.
 *
 * @param values takes an array of a Parquet type, with {@code byte[]} elements for the binary ones. It returns an array of the type's
 *     numbers, or else of objects
 */
record Conversion(ColumnType type, UnaryOperator<Object> values) {}
