package dev.millrace.spi;

import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.function.LongPredicate;

/** The loop that decodes records one by one, for stored splits and for topics. */
record RecordBlock<A, T>(
        long from, long to, List<A> records, IntToLongFunction offsets, Parser<? super A, ? extends T> parser)
        implements Block<T> {
    @Override
    public long count() {
        return records.size();
    }

    @Override
    public long bytes() {
        long bytes = 0;
        for (A record : records) {
            bytes += record instanceof byte[] array
                    ? array.length
                    : record instanceof CharSequence text ? text.length() : 0;
        }
        return bytes;
    }

    @Override
    public void decode(LongPredicate wanted, RowSink<T> out) {
        for (int i = 0; i < records.size(); i++) {
            long offset = offsets.applyAsLong(i);
            if (!wanted.test(offset)) {
                continue;
            }
            T row;
            try {
                row = parser.parse(records.get(i));
            } catch (Throwable e) {
                out.bad(offset, e, records.get(i));
                continue;
            }
            if (row != null) {
                out.row(offset, row);
            }
        }
    }
}
