package dev.millrace.files.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.CodedStorage;
import dev.millrace.rows.internal.storage.Elements;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.TextDictionary;
import dev.millrace.rows.internal.storage.TextStorage;
import org.jspecify.annotations.Nullable;

/**
 * The distinct values of a column chunk, each converted once.
 *
 * @param texts null unless they are UTF-8, which stays coded
 */
record Dictionary(Storage values, @Nullable TextDictionary texts) {
    private static final int CACHE_LINE = 64;
    private static final int ALWAYS_CACHED = 4096;

    static Dictionary of(Storage values) {
        return new Dictionary(values, values instanceof TextStorage text ? new TextDictionary(text) : null);
    }

    Storage lookUp(int[] codes) {
        int last = values.size() - 1;
        int outside = 0;
        for (int code : codes) {
            outside |= code | (last - code);
        }
        if (outside < 0) {
            throw new DataException("a page is damaged: it has a code that its dictionary lacks");
        }
        return texts != null
                ? new CodedStorage(texts, codes, false)
                : Conversion.storageOf(values.type(), Elements.pick(Conversion.arrayOf(values), codes));
    }

    /** If so many look-ups would touch most of it, reads it through once. Memory gives that far sooner than the same lines in any order. */
    void warmFor(int count) {
        Object numbers = Conversion.arrayOf(values);
        int inLine =
                CACHE_LINE / requireNonNull(values.type().layout()).element().bytes();
        if (values.size() > ALWAYS_CACHED && count > values.size() / inLine) {
            int[] lines = new int[values.size() / inLine];
            for (int i = 0; i < lines.length; i++) {
                lines[i] = i * inLine;
            }
            var unused = Elements.pick(numbers, lines);
        }
    }
}
