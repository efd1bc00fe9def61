package dev.millrace.files.internal.csv;

import dev.millrace.files.DateOrder;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.rows.ColumnType;
import dev.millrace.streams.SourceException;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How one column's cells become values.
 *
 * @param mark the decimal mark, or null if neither the user nor the file has settled it
 * @param order likewise for dates
 */
record CsvColumn(
        String name,
        ColumnType type,
        Set<String> markers,
        @Nullable Character mark,
        @Nullable DateOrder order,
        FileOptions options) {

    CsvColumn {
        boolean scalar = type.layout() != null && type.layout().shape().isEmpty();
        if (!scalar && !type.equals(ColumnType.STRING) && !type.equals(ColumnType.NULL)) {
            throw new SourceException("A CSV cell cannot be read as " + type + "; read \"" + name
                    + "\" as a string and convert it in a map");
        }
    }
}
