package dev.millrace.rows.internal.storage;

import dev.millrace.rows.ColumnType;
import java.util.BitSet;
import java.util.stream.IntStream;

/** Lists, as ranges of one vector of items: row {@code r} runs from {@code offsets[r]} to {@code offsets[r + 1]}. */
public record ListStorage(int[] offsets, Storage items, BitSet missing) implements Storage {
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
    public Object value(int row) {
        return IntStream.range(offsets[row], offsets[row + 1])
                .mapToObj(items::get)
                .toList();
    }

    @Override
    public long bytes(int row) {
        long bytes = Integer.BYTES;
        for (int item = offsets[row]; item < offsets[row + 1]; item++) {
            bytes += items.bytes(item);
        }
        return bytes;
    }
}
