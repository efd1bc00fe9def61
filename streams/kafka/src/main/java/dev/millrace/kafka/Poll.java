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
 * @param pieceOf for each record in order of time, the piece whose next it is
 */
record Poll(List<Piece> pieces, int[] pieceOf) {
    static final Poll EMPTY = new Poll(List.of(), new int[0]);

    /** One partition's records, which account for all its offsets from {@code from} up to the start of {@code rest}. */
    record Piece(long from, List<ConsumerRecord<byte[], ByteBuffer>> records, PartitionRange rest) {
        boolean isEmpty() {
            return from == rest.start();
        }
    }

    boolean hasRecords() {
        return pieceOf.length > 0;
    }

    /** Empties the pieces of other splits. */
    Poll keeping(Predicate<Split> owned) {
        return new Poll(
                pieces.stream()
                        .map(piece -> owned.test(piece.rest.split())
                                ? piece
                                : new Piece(piece.rest.start(), List.of(), piece.rest))
                        .toList(),
                pieceOf);
    }

    /** Decodes the records that were not settled when the epoch began: a piece at a time, as they lie in memory. */
    <T> Chunk<T> decode(
            RecordFormat<T> format, Function<Split, Ledger> atStart, boolean tolerant, LongAdder tombstones) {
        RecordFormat.Decoder<T> decoder = format.decoder(pieceOf.length);
        ChunkBuilder chunk = new ChunkBuilder(pieceOf.length, tolerant);
        int[][] rowsOf = new int[pieces.size()][];
        Arrays.setAll(rowsOf, piece -> new int[pieces.get(piece).records.size()]);
        int rows = 0;
        for (int number = 0; number < rowsOf.length; number++) {
            Piece piece = pieces.get(number);
            Split split = piece.rest.split();
            Ledger settled = atStart.apply(split);
            long untouched = settled.untouchedFrom(split);
            chunk.start(split, piece.from);
            for (int i = 0; i < rowsOf[number].length; i++) {
                ConsumerRecord<byte[], ByteBuffer> record = piece.records.get(i);
                long offset = record.offset();
                if (offset < untouched && settled.isSettled(split, offset)) {
                    continue;
                }
                if (record.value() == null) {
                    tombstones.increment();
                    continue;
                }
                try {
                    decoder.add(record);
                    chunk.row(offset);
                    rowsOf[number][i] = ++rows;
                } catch (Throwable e) {
                    String problem = "cannot decode the record: " + (e instanceof DataException ? e.getMessage() : e);
                    if (!chunk.bad(offset, new DataException(new Origin(split, offset), problem, e), copyOf(record))) {
                        return inTime(chunk.build(decoder.rows()), rowsOf);
                    }
                }
            }
            chunk.skipTo(piece.rest.start());
        }
        return inTime(chunk.build(decoder.rows()), rowsOf);
    }

    /** {@code rowsOf} has each record's row in the chunk, counted from 1, or 0 if it gave none. */
    private <T> Chunk<T> inTime(Chunk<T> byPiece, int[][] rowsOf) {
        if (Arrays.stream(rowsOf).filter(rows -> rows.length > 0).count() < 2) {
            return byPiece;
        }
        int[] order = new int[byPiece.size()];
        int[] next = new int[rowsOf.length];
        int placed = 0;
        for (int piece : pieceOf) {
            int row = next[piece] < rowsOf[piece].length ? rowsOf[piece][next[piece]++] : 0;
            if (row > 0) {
                order[placed++] = row - 1;
            }
        }
        return byPiece.select(order);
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
