package dev.millrace.streams.internal.json;

import dev.millrace.streams.internal.records.GrowingColumn;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads the values at one place in a block of JSON records, as objects or into that place's column. Neither method is called for a null. */
interface ValueReader {
    @Nullable
    Object read(JsonCursor in);

    void add(JsonCursor in, int row);

    default @Nullable Object readOrNull(JsonCursor in) {
        return in.skipNull() ? null : read(in);
    }

    static List<@Nullable Object> readList(JsonCursor in, ValueReader items) {
        List<@Nullable Object> values = new ArrayList<>();
        for (boolean more = in.open('[', ']'); more; more = in.more(']')) {
            values.add(items.readOrNull(in));
        }
        return values;
    }

    static void addList(JsonCursor in, int row, GrowingColumn lists, ValueReader items) {
        lists.addList(row);
        for (boolean more = in.open('[', ']'); more; more = in.more(']')) {
            int item = lists.nextItem();
            if (!in.skipNull()) {
                items.add(in, item);
            }
        }
    }
}
