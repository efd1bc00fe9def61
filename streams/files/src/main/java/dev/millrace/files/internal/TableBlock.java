package dev.millrace.files.internal;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.spi.Block;
import dev.millrace.spi.RowSink;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongPredicate;

/** Consecutive rows that are decoded into columns all at once. */
public interface TableBlock extends Block<Row> {
    int size();

    /** Returns the wanted rows, except those that it puts in {@code bad}. Both count from the block's start. */
    Rows decode(int[] wanted, Map<Integer, DataException> bad);

    /** Returns a row as text, for a handler of bad records. */
    String text(int row);

    @Override
    default long to() {
        return from() + size();
    }

    @Override
    default void decode(LongPredicate isWanted, RowSink<Row> out) {
        long first = from();
        int[] wanted = new int[size()];
        int count = 0;
        for (int row = 0; row < wanted.length; row++) {
            if (isWanted.test(first + row)) {
                wanted[count++] = row;
            }
        }
        if (count == 0) {
            return;
        }
        Map<Integer, DataException> bad = new TreeMap<>();
        Rows rows = decode(count == wanted.length ? wanted : Arrays.copyOf(wanted, count), bad);
        if (rows.size() == wanted.length) {
            out.rows(first, rows);
            return;
        }
        long[] offsets = new long[rows.size()];
        for (int i = 0, good = 0; i < count; i++) {
            DataException failure = bad.isEmpty() ? null : bad.get(wanted[i]);
            if (failure == null) {
                offsets[good++] = first + wanted[i];
            } else {
                out.bad(first + wanted[i], failure, text(wanted[i]));
            }
        }
        out.rows(offsets, rows);
    }
}
