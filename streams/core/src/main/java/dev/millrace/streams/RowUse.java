package dev.millrace.streams;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What becomes of a source's rows, which lets it leave out work. A source may ignore it.
 *
 * @param onlyCollated whether they go to collation without any function seeing them, so that no object need be made for a row
 * @param columns the only ones that are looked at, or null for all
 */
public record RowUse(boolean onlyCollated, @Nullable Set<String> columns) {
    /** Functions get whole rows. */
    public static final RowUse WHOLE = new RowUse(false, null);

    public RowUse {
        columns = columns == null ? null : Set.copyOf(columns);
    }
}
