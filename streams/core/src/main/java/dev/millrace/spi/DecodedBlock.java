package dev.millrace.spi;

import dev.millrace.rows.Rows;
import java.util.List;
import java.util.function.LongPredicate;

record DecodedBlock<T>(long from, List<T> rows) implements Block<T> {
    @Override
    public long to() {
        return from + rows.size();
    }

    @Override
    public long bytes() {
        return rows instanceof Rows table ? table.bytes(0, table.size()) : 0;
    }

    @Override
    public void decode(LongPredicate wanted, RowSink<T> out) {
        out.rows(from, rows); // The sink leaves out the others.
    }

    @Override
    public Block<T> slice(long first, long end) {
        return new DecodedBlock<>(first, rows.subList((int) (first - from), (int) (end - from)));
    }
}
