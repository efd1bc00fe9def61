package dev.millrace.files.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Appender;
import dev.millrace.rows.internal.storage.CodedStorage;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Puts columns together from the entries of their leaves, which are given by number. */
record Nesting(LeafReader.@Nullable Entries[] entries) {
    Storage column(Node node, int rows) {
        return build(node, 0, 0, rows);
    }

    /** An entry is a place of this node if it has at least this definition level and at most this repetition level. */
    private Storage build(Node node, int definition, int repetition, int size) {
        Node.Leaf first = node instanceof Node.Leaf leaf
                ? leaf
                : node.leaves().findFirst().orElseThrow();
        LeafReader.Entries own = requireNonNull(entries[first.number()]);
        Levels levels = own.levels();
        Node.Items list = node instanceof Node.Items items ? items : null;
        int[] offsets = new int[list == null ? 0 : size + 1];
        BitSet missing = new BitSet(0);
        int places = 0;
        int items = 0;
        int present = node.present();
        int itemRepetition = list == null ? -1 : list.repetition();
        for (int run = 0; run < levels.runs(); run++) {
            int length = levels.length(run);
            int itemsInEntry = levels.repetition(run) <= itemRepetition && levels.definition(run) > present ? 1 : 0;
            if (levels.repetition(run) <= repetition && levels.definition(run) >= definition) {
                if (levels.definition(run) < present) {
                    missing.set(places, places + length);
                }
                for (int i = 0; i < Math.min(length, offsets.length - places); i++) {
                    offsets[places + i] = items + i * itemsInEntry;
                }
                places = Math.addExact(places, length);
            }
            items = Math.addExact(items, itemsInEntry * length);
        }
        if (places != size || (list != null && offsets[0] != 0)) {
            throw new DataException("column \"" + first.path() + "\" is damaged: its levels do not fit its rows");
        }
        if (list != null) {
            offsets[size] = items;
            return new ListStorage(offsets, build(list.item(), present + 1, itemRepetition, items), missing);
        }
        if (node instanceof Node.Struct struct) {
            Map<String, Storage> fields = new LinkedHashMap<>();
            struct.fields().forEach((name, field) -> fields.put(name, build(field, definition, repetition, size)));
            return StructStorage.of(fields, size, missing);
        }
        return spread(own.values(), missing, size);
    }

    /** Gives each missing value a place. */
    private static Storage spread(Storage values, BitSet missing, int size) {
        if (values.size() != size - missing.cardinality()) {
            throw new DataException("a page is damaged: its levels do not fit its values");
        }
        if (missing.isEmpty()) {
            return values;
        }
        if (values instanceof CodedStorage coded) {
            int[] codes = new int[size];
            for (int row = 0, taken = 0; row < size; row++) {
                codes[row] = missing.get(row) ? CodedStorage.MISSING : coded.codes()[taken++];
            }
            return new CodedStorage(coded.dictionary(), codes, true);
        }
        Appender spread = Appender.of(values.type(), size);
        for (int from = 0, taken = 0; from < size; ) {
            int gap = missing.nextSetBit(from);
            int to = gap < 0 ? size : gap;
            spread.add(values, taken, taken + to - from);
            taken += to - from;
            from = missing.nextClearBit(to);
            spread.addMissing(from - to);
        }
        return spread.finish();
    }
}
