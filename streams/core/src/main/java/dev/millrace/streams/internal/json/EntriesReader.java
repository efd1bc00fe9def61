package dev.millrace.streams.internal.json;

import dev.millrace.rows.internal.collate.Entries;
import dev.millrace.streams.internal.records.GrowingColumn;
import dev.millrace.streams.internal.records.Irregular;
import java.util.HashSet;
import java.util.Set;

/** Reads objects with open-ended keys. In columns each is a list of its entries, so no key gets a column of its own. */
final class EntriesReader implements ValueReader {
    private final GrowingColumn lists;
    private final GrowingColumn keys;
    private final AnyReader values;
    private final AnyReader maps = new AnyReader(new GrowingColumn(0));
    private final Set<String> seen = new HashSet<>();

    EntriesReader(GrowingColumn lists) {
        this.lists = lists;
        keys = lists.items().field(Entries.KEY);
        values = new AnyReader(lists.items().field(Entries.VALUE));
    }

    @Override
    public Object read(JsonCursor in) {
        return maps.read(in);
    }

    @Override
    public void add(JsonCursor in, int row) {
        lists.addList(row);
        seen.clear();
        for (boolean more = in.open('{', '}'); more; more = in.more('}')) {
            int item = lists.nextItem();
            if (!seen.add(in.readString())) {
                throw new Irregular();
            }
            lists.items().addStruct(item);
            keys.addText(item, in.text(), in.textFrom, in.textTo);
            in.expect(':');
            if (!in.skipNull()) {
                values.add(in, item);
            }
        }
    }
}
