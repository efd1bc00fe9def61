package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ColumnType;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One field of a selection, where it lies. */
public record ColumnView(ColumnType type, Selection selection, int field) {
    /** The number of a missing string. */
    public static final int NONE = Integer.MIN_VALUE;

    public static ColumnView of(Storage whole) {
        return new ColumnView(
                whole.type(), new Selection(StructStorage.of(Map.of("", whole), whole.size(), new BitSet(0))), 0);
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
        long[] places = selection.places;
        if (places == null) {
            return size() == 0 ? new int[0] : coded(source(0), row(0), size(), coder);
        }
        // A shuffle window has nearly all rows of a stretch of each chunk. Going through those in order is several
        // times as fast.
        Selection.Stretches stretches = selection.stretches();
        int[] numbers = new int[places.length];
        if (stretches.rows() > 2L * places.length) {
            Arrays.setAll(numbers, i -> coded(source(i), row(i), 1, coder)[0]);
            return numbers;
        }
        int[] firsts = stretches.firsts();
        int[][] ofChunks = new int[firsts.length][];
        Arrays.setAll(
                ofChunks,
                chunk -> coded(
                        selection.chunks[chunk].fields[field],
                        firsts[chunk],
                        stretches.counts()[chunk],
                        coder));
        for (int i = 0; i < places.length; i++) {
            int chunk = Selection.chunkAt(places[i]);
            numbers[i] = ofChunks[chunk][(int) places[i] - firsts[chunk]];
        }
        return numbers;
    }

    private static int[] coded(Storage source, int first, int count, TextCoder coder) {
        int[] numbers = new int[count];
        if (source instanceof TextStorage text) {
            int[] offsets = text.offsets();
            for (int i = 0, row = first; i < count; i++, row++) {
                numbers[i] = offsets[row] == offsets[row + 1] && text.isMissing(row)
                        ? NONE
                        : coder.code(text.utf8(), offsets[row], offsets[row + 1]);
            }
        } else if (source instanceof CodedStorage coded) {
            int[] ofDictionary = coded.dictionary().codedBy(coder);
            int[] codes = coded.codes();
            for (int i = 0; i < count; i++) {
                numbers[i] = codes[first + i] == CodedStorage.MISSING ? NONE : ofDictionary[codes[first + i]];
            }
        } else {
            for (int i = 0; i < count; i++) {
                numbers[i] = source.isMissing(first + i) ? NONE : coder.code((String) source.value(first + i));
            }
        }
        return numbers;
    }
}
