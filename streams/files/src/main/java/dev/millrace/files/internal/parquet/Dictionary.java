package dev.millrace.files.internal.parquet;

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
}
