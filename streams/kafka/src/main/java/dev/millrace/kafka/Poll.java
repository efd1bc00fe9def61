package dev.millrace.kafka;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.ChunkBuilder;
import dev.millrace.streams.Ledger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/**
 * Records of several partitions, not yet decoded. One with no records only moves positions, past transaction markers say.
 *
 * @param pieceOf each record's piece
 */
record Poll(List<Piece> pieces, List<ConsumerRecord<byte[], ByteBuffer>> records, int[] pieceOf) {
    static final Poll EMPTY = new Poll(List.of(), List.of(), new int[0]);

    /** One partition's share, which accounts for all its offsets from {@code from} up to the start of {@code rest}. */
    record Piece(long from, PartitionRange rest) {
        boolean isEmpty() {
            return from == rest.start();
        }
    }

    /** Empties the pieces of other splits, so that their records are passed over. */
    Poll keeping(Predicate<Split> owned) {
        return new Poll(
                pieces.stream()
                        .map(piece -> owned.test(piece.rest.split())
                                ? piece
                                : new Piece(piece.from, piece.rest.from(piece.from, null)))
                        .toList(),
                records,
                pieceOf);
    }

    /** Decodes the records that were not settled when the epoch began. */
    <T> Chunk<T> decode(
            RecordFormat<T> format, Function<Split, Ledger> atStart, boolean tolerant, LongAdder tombstones) {
        RecordFormat.Decoder<T> decoder = format.decoder(records.size());
        ChunkBuilder chunk = new ChunkBuilder(records.size(), tolerant);
        List<Ledger> settled =
                pieces.stream().map(piece -> atStart.apply(piece.rest.split())).toList();
        long[] next = pieces.stream().mapToLong(Piece::from).toArray();
        long[] untouched = new long[next.length];
        Arrays.setAll(
                untouched, i -> settled.get(i).untouchedFrom(pieces.get(i).rest.split()));
        for (int i = 0; i < records.size(); i++) {
            ConsumerRecord<byte[], ByteBuffer> record = records.get(i);
            int piece = pieceOf[i];
            PartitionRange rest = pieces.get(piece).rest;
            long offset = record.offset();
            if (offset >= rest.start()
                    || (offset < untouched[piece] && settled.get(piece).isSettled(rest.split(), offset))) {
                continue;
            }
            if (record.value() == null) {
                tombstones.increment();
                continue;
            }
            chunk.start(rest.split(), next[piece]);
            next[piece] = offset + 1;
            try {
                decoder.add(record);
                chunk.row(offset);
            } catch (Throwable e) {
                String problem = "cannot decode the record: " + (e instanceof DataException ? e.getMessage() : e);
                if (!chunk.bad(
                        offset, new DataException(new Origin(rest.split(), offset), problem, e), copyOf(record))) {
                    return chunk.build(decoder.rows());
                }
            }
        }
        for (int piece = 0; piece < next.length; piece++) {
            chunk.start(pieces.get(piece).rest.split(), next[piece]);
            chunk.skipTo(pieces.get(piece).rest.start());
        }
        return chunk.build(decoder.rows());
    }

    /** Returns the record in its usual form, which also does not retain the rest of the fetch. */
    private static ConsumerRecord<byte[], byte[]> copyOf(ConsumerRecord<byte[], ByteBuffer> record) {
        return new ConsumerRecord<>(
                record.topic(),
                record.partition(),
                record.offset(),
                record.timestamp(),
                record.timestampType(),
                record.serializedKeySize(),
                record.serializedValueSize(),
                record.key(),
                RecordFormat.bytesOf(record.value()),
                record.headers(),
                record.leaderEpoch());
    }
}
