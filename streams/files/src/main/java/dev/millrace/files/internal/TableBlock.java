package dev.millrace.files.internal;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.spi.Block;
import dev.millrace.spi.RowSink;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.function.UnaryOperator;

/** Consecutive rows that are decoded into columns all at once. */
public interface TableBlock extends Block<Row> {
    int size();

    /** Returns the wanted rows, except those that it puts in {@code bad}. Both count from the block's start. */
    Rows decode(int[] wanted, Map<Integer, DataException> bad);

    /** Returns a row as text, for a handler of bad records. */
    String text(int row);

    @Override
    TableBlock slice(long first, long end);

    /** Changes rows whose origins are their file's, without those on which that fails. It puts these in {@code bad}, counted from {@code first}. */
    static Rows convert(Rows rows, long first, Map<Integer, DataException> bad, UnaryOperator<Rows> change) {
        try {
            return change.apply(rows);
        } catch (DataException e) {
            if (rows.size() == 1 || e.origin().isEmpty()) {
                bad.put((int) (e.origin().orElseThrow(() -> e).offset() - first), e);
                return change.apply(rows.subList(0, 0).compact());
            }
            // By halves, so that many bad rows do not each cost a pass over all.
            return Rows.concat(List.of(
                    convert(rows.subList(0, rows.size() / 2).compact(), first, bad, change),
                    convert(rows.subList(rows.size() / 2, rows.size()).compact(), first, bad, change)));
        }
    }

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
