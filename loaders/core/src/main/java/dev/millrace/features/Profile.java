package dev.millrace.features;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Schema;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the fitted rows showed that changes no number in a batch. Its component names are part of the stored format.
 *
 * @param texts the columns that held text
 * @param ids the encoders that take the place of others in {@link Features#withIds}
 * @param missing for each column that some rows had no value in, how many
 */
record Profile(
        long rows,
        List<Long> classRows,
        List<String> texts,
        Map<String, Encoder> ids,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Map<String, Long> missing) {
    /** Format 1 has none. */
    static final Profile UNKNOWN = new Profile(0, List.of(), List.of(), Map.of(), null);

    /** A reader that took 1.50 for a number has lost how it was written. Whole numbers keep their digits. */
    void checkTexts(Schema types, List<String> used) {
        for (String name : texts) {
            if (used.contains(name)
                    && types.has(name)
                    && (types.type(name) instanceof ColumnType.Timestamp
                            || (types.type(name) instanceof ColumnType.Dense && !Keys.isKey(types.type(name))))) {
                throw new DataException(
                        "Column \"%s\" was fitted as text, and was read as %s; declare it a string with columnType(...)"
                                .formatted(name, types.type(name)));
            }
        }
    }

    /** A new class has had no rows. */
    Profile extendedBy(Profile later, List<String> used, int classes) {
        return new Profile(
                rows,
                classRows.isEmpty()
                        ? classRows
                        : Stream.concat(classRows.stream(), Stream.generate(() -> 0L))
                                .limit(classes)
                                .toList(),
                Stream.concat(texts.stream(), later.texts.stream().filter(name -> !used.contains(name)))
                        .distinct()
                        .toList(),
                ids,
                missing);
    }
}
