package dev.millrace.rows;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A row with further columns beside its own. Collation gives the value's columns, with their types, and then these.
 *
 * @param columns may hold null for a missing value
 */
public record WithColumns<T>(T value, Map<String, @Nullable Object> columns) {}
