package dev.millrace.files.internal.parquet;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.ObjectStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.lang.reflect.Array;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.Map;

/** Puts columns together from the entries of their leaves, which are given by number. */
record Nesting(Map<Integer, LeafReader.Entries> entries) {
    Storage column(Node node, int rows) {
        return build(node, 0, 0, rows);
    }

    /** An entry is a place of this node if it has at least this definition level and at most this repetition level. */
    private Storage build(Node node, int definition, int repetition, int size) {
        Node.Leaf first = node.leaves().findFirst().orElseThrow();
        LeafReader.Entries own = requireNonNull(entries.get(first.number()));
        byte[] repetitions = own.repetitions();
        byte[] definitions = own.definitions();
        Node.Items list = node instanceof Node.Items items ? items : null;
        int[] offsets = new int[list == null ? 0 : size + 1];
        BitSet missing = new BitSet(0);
        boolean allPresent = node instanceof Node.Leaf && Array.getLength(own.values()) == size && own.count() == size;
        int places = allPresent ? size : 0;
        int items = 0;
        int present = node.present();
        int full = first.present();
        int itemRepetition = list == null ? -1 : list.repetition();
        for (int i = 0; i < own.count() && !allPresent; i++) {
            int defined = definitions == null ? full : definitions[i];
            int repeats = repetitions == null ? 0 : repetitions[i];
            if (repeats <= repetition && defined >= definition) {
                if (defined < present) {
                    missing.set(places);
                }
                if (places < offsets.length) {
                    offsets[places] = items;
                }
                places++;
            }
            items += repeats <= itemRepetition && defined > present ? 1 : 0;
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
        Object values = spread(own.values(), missing, size);
        return values instanceof Object[] objects
                ? new ObjectStorage(node.type(), objects)
                : new DenseStorage(node.type(), size, values, missing);
    }

    /** Gives each missing value a place. */
    private static Object spread(Object values, BitSet missing, int size) {
        if (Array.getLength(values) != size - missing.cardinality()) {
            throw new DataException("a page is damaged: its levels do not fit its values");
        }
        if (missing.isEmpty()) {
            return values;
        }
        Object spread = Array.newInstance(values.getClass().getComponentType(), size);
        int taken = 0;
        for (int from = missing.nextClearBit(0); from < size; ) {
            int next = missing.nextSetBit(from);
            int to = next < 0 ? size : next;
            System.arraycopy(values, taken, spread, from, to - from);
            taken += to - from;
            from = missing.nextClearBit(to);
        }
        return spread;
    }
}
