package dev.millrace.files.internal.csv;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.internal.text.DateRules;
import dev.millrace.rows.internal.text.TextValues;
import dev.millrace.streams.SourceException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How one column's cells become values.
 *
 * @param mark the decimal mark, or null if neither the user nor the file has settled it
 */
record CsvColumn(
        String name,
        ColumnType type,
        Set<String> markers,
        @Nullable Character mark,
        DateRules dates) {
    CsvColumn {
        if (type instanceof ColumnType.Struct
                || type instanceof ColumnType.Sparse
                || type instanceof ColumnType.MultiHot
                || type.equals(ColumnType.BYTES)
                || type.equals(ColumnType.OBJECT)) {
            throw new SourceException("A CSV cell cannot be read as " + type + "; read \"" + name
                    + "\" as a string and convert it in a map");
        }
    }

    /** Whether each cell is a list or a map, written as in JSON. */
    boolean holdsLists() {
        ColumnType.Dense layout = type.layout();
        return TextValues.areReadFor(type) && (layout == null || !layout.shape().isEmpty());
    }
}
