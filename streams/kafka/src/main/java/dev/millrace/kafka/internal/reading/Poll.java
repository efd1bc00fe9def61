package dev.millrace.kafka.internal.reading;

import dev.millrace.kafka.internal.cluster.PartitionRange;
import dev.millrace.kafka.internal.formats.PollFormat;
import dev.millrace.rows.Origins;
import dev.millrace.spi.Block;
import dev.millrace.spi.Parser;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.RowUse;
import dev.millrace.streams.internal.ledger.OffsetSet;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import dev.millrace.streams.internal.records.NoRow;
import dev.millrace.streams.internal.sources.Decoding;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.LongPredicate;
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
    Poll keeping(Predicate<TrackedSplit> owned) {
        return new Poll(
                pieces.stream()
                        .map(piece -> owned.test(piece.rest.split())
                                ? piece
                                : new Piece(piece.rest.start(), List.of(), piece.rest))
                        .toList(),
                pieceOf);
    }

    /** Decodes the records that were not settled when the epoch began: a piece at a time, as they lie in memory. */
    @SuppressWarnings("unchecked") // A bad record is one of those that were given.
    <T> Chunk<T> decode(
            PollFormat<T> format,
            RowUse use,
            Function<TrackedSplit, OffsetSet> needless,
            boolean tolerant,
            LongAdder tombstones) {
        PollFormat.Decoder<T> decoder = format.decoder(pieceOf.length, use);
        // The decoder keeps the rows of the whole poll, so each record stands in for its own.
        Parser<ConsumerRecord<byte[], ByteBuffer>, Object> parser = record -> {
            if (record.value() == null) {
                tombstones.increment();
                return null;
            }
            try {
                decoder.add(record);
                return record;
            } catch (NoRow deletion) {
                tombstones.increment();
                return null;
            }
        };
        Decoding<Object> decoding =
                new Decoding<>(tolerant, record -> copyOf((ConsumerRecord<byte[], ByteBuffer>) record));
        for (Piece piece : pieces) {
            TrackedSplit split = piece.rest.split();
            long to = piece.rest.start();
            if (piece.records.isEmpty()) {
                decoding.add(split, piece.from, to, null, null);
            } else {
                LongPredicate needed = Decoding.needed(needless.apply(split), piece.from, to);
                decoding.add(split, piece.from, to, needed, Block.of(piece.records, ConsumerRecord::offset, parser));
            }
        }
        return inTime(decoding.chunk().withValues(decoder.rows()), decoding.origins());
    }

    /** {@code decoded} has the offsets of each piece that gave rows, as far as decoding got. */
    private <T> Chunk<T> inTime(Chunk<T> byPiece, List<Origins> decoded) {
        if (decoded.stream().filter(rows -> !rows.isEmpty()).count() < 2) {
            return byPiece;
        }
        int[] firstRow = new int[decoded.size() + 1];
        for (int piece = 0; piece < decoded.size(); piece++) {
            firstRow[piece + 1] = firstRow[piece] + decoded.get(piece).size();
        }
        int[] order = new int[byPiece.size()];
        int[] records = new int[decoded.size()];
        int[] rows = new int[decoded.size()];
        int placed = 0;
        for (int piece : pieceOf) {
            if (piece >= decoded.size() || firstRow[piece] + rows[piece] == firstRow[piece + 1]) {
                continue;
            }
            List<ConsumerRecord<byte[], ByteBuffer>> all = pieces.get(piece).records;
            Origins kept = decoded.get(piece);
            if (kept.size() == all.size() || all.get(records[piece]++).offset() == kept.offset(rows[piece])) {
                order[placed++] = firstRow[piece] + rows[piece]++;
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
                PollFormat.bytesOf(record.value()),
                record.headers(),
                record.leaderEpoch());
    }
}
