package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ColumnType;
import java.util.Arrays;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Lists, as ranges of one vector of items: row {@code r} runs from {@code offsets[r]} to {@code offsets[r + 1]}.
 *
 * @param evenLength that of every row, or -1 if they may differ
 */
public record ListStorage(int[] offsets, Storage items, BitSet missing, int evenLength) implements Storage {
    public ListStorage(int[] offsets, Storage items, BitSet missing) {
        this(offsets, items, missing, -1);
    }

    /** Returns lists that all have one length. */
    public static ListStorage even(Storage items, int length) {
        int[] offsets = new int[items.size() / length + 1];
        Arrays.setAll(offsets, row -> row * length);
        return new ListStorage(offsets, items, new BitSet(0), length);
    }

    @Override
    public long bytesOfEach() {
        return evenLength < 0 || items.bytesOfEach() < 0 ? -1 : Integer.BYTES + evenLength * items.bytesOfEach();
    }

    @Override
    public ColumnType type() {
        return new ColumnType.ListOf(items.type());
    }

    @Override
    public int size() {
        return offsets.length - 1;
    }

    @Override
    public boolean isMissing(int row) {
        return missing.get(row);
    }

    @Override
    public boolean hasMissing() {
        return !missing.isEmpty();
    }

    @Override
    public Object value(int row) {
        return IntStream.range(offsets[row], offsets[row + 1])
                .mapToObj(items::get)
                .toList();
    }

    @Override
    public long bytes(int row) {
        return bytes(row, row + 1);
    }

    @Override
    public long bytes(int from, int to) {
        return (long) Integer.BYTES * (to - from) + items.bytes(offsets[from], offsets[to]);
    }

    public int length(int row) {
        return offsets[row + 1] - offsets[row];
    }

    /** Returns the numbers at the bottom of the lists, or null if those hold anything else. */
    public @Nullable DenseStorage numbers() {
        return items instanceof ListStorage inner
                ? inner.numbers()
                : items instanceof DenseStorage dense
                                && dense.type() instanceof ColumnType.Dense
                                && dense.layout.shape().isEmpty()
                        ? dense
                        : null;
    }

    /** Returns the shape that the first item at each level of a row suggests. */
    public int[] shapeOf(int row) {
        int length = length(row);
        return length > 0 && items instanceof ListStorage inner
                ? IntStream.concat(IntStream.of(length), Arrays.stream(inner.shapeOf(offsets[row])))
                        .toArray()
                : new int[] {length};
    }

    /** Returns where a row starts in {@link #numbers}, or -1 unless it has this shape and nothing missing. */
    public int startOf(int row, int[] shape) {
        Storage level = this;
        int from = row;
        int to = row + 1;
        for (int length : shape) {
            if (!(level instanceof ListStorage list) || anyIn(list.missing, from, to)) {
                return -1;
            }
            for (int i = from; i < to; i++) {
                if (list.length(i) != length) {
                    return -1;
                }
            }
            from = list.offsets[from];
            to = list.offsets[to];
            level = list.items;
        }
        return level instanceof DenseStorage dense && !anyIn(dense.missing, from, to) ? from : -1;
    }

    /** Returns a row of {@link #numbers}, or null unless it is rectangular and has nothing missing. */
    public @Nullable ArraySlice slice(int row) {
        DenseStorage numbers = numbers();
        int[] shape = shapeOf(row);
        int start = numbers == null ? -1 : startOf(row, shape);
        return numbers == null || start < 0 ? null : new ArraySlice(numbers.array(), start, shape);
    }

    private static boolean anyIn(BitSet bits, int from, int to) {
        return !bits.isEmpty() && !bits.get(from, to).isEmpty();
    }
}
