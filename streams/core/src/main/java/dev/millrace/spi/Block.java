package dev.millrace.spi;

import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.function.LongPredicate;
import java.util.function.ToLongFunction;

/**
 * Neighbouring records that have been read and not yet decoded. A few hundred kilobytes is a good size. It must not change, and must stay
 * usable after its reader has moved on or closed: any threads may decode it, also several at once.
 */
public interface Block<T> {
    /** Returns the first offset that it accounts for. */
    long from();

    /** Returns the offset after the last. */
    long to();

    /** Gives {@code out} the rows whose offsets are wanted. */
    void decode(LongPredicate wanted, RowSink<T> out);

    /** Returns a block that has at least these offsets of this one. Override it if a block is large, and a part is cheap to make. */
    default Block<T> slice(long first, long end) {
        return this;
    }

    /** Returns about how many records it has. Override it if offsets have gaps. */
    default long count() {
        return to() - from();
    }

    /** Returns about how much memory it holds, which bounds reading ahead. */
    default long bytes() {
        return 0;
    }

    /** Returns a block of rows that need no decoding, with offsets that count up from {@code from}. */
    static <T> Block<T> of(long from, List<T> rows) {
        return new DecodedBlock<>(from, rows);
    }

    /** Returns a block of records with offsets that count up from {@code from}. */
    static <A, T> Block<T> of(long from, List<A> records, Parser<? super A, ? extends T> parser) {
        return new RecordBlock<>(from, from + records.size(), records, record -> from + record, parser);
    }

    /** Returns a block of records that know their offsets, which may have gaps. It needs at least one record. */
    static <A, T> Block<T> of(
            List<A> records, ToLongFunction<? super A> offsetOf, Parser<? super A, ? extends T> parser) {
        IntToLongFunction offsets = record -> offsetOf.applyAsLong(records.get(record));
        return new RecordBlock<>(
                offsets.applyAsLong(0), offsets.applyAsLong(records.size() - 1) + 1, records, offsets, parser);
    }
}
