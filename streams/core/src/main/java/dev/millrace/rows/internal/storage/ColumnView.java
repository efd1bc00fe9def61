package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ColumnType;
import java.util.BitSet;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One field of a selection, where it lies. */
public record ColumnView(ColumnType type, Selection selection, int field) {
    /** The number of a missing string. */
    public static final int NONE = Integer.MIN_VALUE;

    public static ColumnView of(Storage whole) {
        return new ColumnView(whole.type(), new Selection(StructStorage.of(Map.of("", whole), whole.size(), new BitSet(0))), 0);
    }

    public int size() {
        return selection.size;
    }

    public Storage source(int i) {
        return selection.chunk(i).fields[field];
    }

    public int row(int i) {
        return selection.row(i);
    }

    /** Whether no row is missing, as far as that is known without looking at each. */
    public boolean isComplete() {
        for (int i = 0; i < selection.chunks.length && !selection.isComplete(); i++) {
            Storage source = selection.chunks[i].fields[field];
            if (source instanceof ObjectStorage || source.hasMissing()) {
                return false;
            }
        }
        return true;
    }

    public @Nullable Object[] values() {
        @Nullable Object[] values = new Object[size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = source(i).get(row(i));
        }
        return values;
    }

    /** Returns the values in storage of their own, which retains no other rows. */
    public Storage stored() {
        if (selection.isWholeChunk()) {
            return source(0);
        }
        ColumnType.Dense layout = type.layout();
        if (layout != null) {
            return new Gather(layout, this).copy(type);
        }
        Appender copy = Appender.of(type, size());
        if (selection.isRange() && size() > 0) {
            copy.add(source(0), row(0), row(0) + size());
        }
        for (int i = 0; i < size() && !selection.isRange(); i++) {
            copy.add(source(i), row(i), row(i) + 1);
        }
        return copy.finish();
    }

    /** Whether these are lists that {@link Gather} can take for rows of this type. */
    public boolean areListsOf(ColumnType.Dense layout) {
        int[] shape = layout.dimensions();
        for (int i = 0; i < size(); i++) {
            if (!(source(i) instanceof ListStorage list) || list.startOf(row(i), shape) < 0) {
                return false;
            }
        }
        DenseStorage numbers = size() == 0 ? null : ((ListStorage) source(0)).numbers();
        return numbers != null && numbers.layout.element() == layout.element();
    }

    /** Returns the number of each string, or {@link #NONE}. Those of a dictionary are coded once. */
    public int[] coded(TextCoder coder) {
        Storage[] sources = new Storage[selection.chunks.length];
        int[][] ofDictionaries = new int[sources.length][];
        for (int chunk = 0; chunk < sources.length; chunk++) {
            sources[chunk] = selection.chunks[chunk].fields[field];
            ofDictionaries[chunk] = sources[chunk] instanceof CodedStorage coded ? coded.dictionary().codedBy(coder) : new int[0];
        }
        int[] numbers = new int[size()];
        for (int i = 0; i < numbers.length; i++) {
            int chunk = selection.places == null ? 0 : Selection.chunkAt(selection.places[i]);
            int row = row(i);
            if (sources[chunk] instanceof TextStorage text) {
                numbers[i] = text.isMissing(row) ? NONE : coder.code(text.utf8(), text.offsets()[row], text.offsets()[row + 1]);
            } else if (sources[chunk] instanceof CodedStorage coded) {
                numbers[i] = coded.isMissing(row) ? NONE : ofDictionaries[chunk][coded.codes()[row]];
            } else {
                numbers[i] = sources[chunk].isMissing(row) ? NONE : coder.code((String) sources[chunk].value(row));
            }
        }
        return numbers;
    }


}
