package dev.millrace.kafka;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.ChunkBuilder;
import dev.millrace.streams.Ledger;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** One poll, not yet decoded. One with no records only moves positions, past transaction markers say. */
record Poll(List<Piece> pieces, boolean hasRecords) {
    /** One partition's records, which account for all its offsets from {@code from} up to {@code to}. */
    record Piece(Split split, long from, long to, List<ConsumerRecord<byte[], ByteBuffer>> records) {}

    Poll keeping(Predicate<Split> owned) {
        return new Poll(pieces.stream().filter(piece -> owned.test(piece.split)).toList(), hasRecords);
    }

    /** Decodes the records that {@code settled} does not have. */
    <T> Chunk<T> decode(RecordFormat<T> format, Ledger settled, boolean tolerant, LongAdder tombstones) {
        int records = pieces.stream().mapToInt(piece -> piece.records.size()).sum();
        RecordFormat.Decoder<T> decoder = format.decoder(records);
        ChunkBuilder chunk = new ChunkBuilder(records, tolerant);
        for (Piece piece : pieces) {
            long untouched = settled.untouchedFrom(piece.split);
            chunk.start(piece.split, piece.from);
            for (ConsumerRecord<byte[], ByteBuffer> record : piece.records) {
                long offset = record.offset();
                if (offset >= piece.to || (offset < untouched && settled.isSettled(piece.split, offset))) {
                    continue;
                }
                if (record.value() == null) {
                    tombstones.increment();
                    continue;
                }
                try {
                    decoder.add(record);
                    chunk.row(offset);
                } catch (Throwable e) {
                    String problem = "cannot decode the record: " + (e instanceof DataException ? e.getMessage() : e);
                    if (!chunk.bad(
                            offset, new DataException(new Origin(piece.split, offset), problem, e), copyOf(record))) {
                        return chunk.build(decoder.rows());
                    }
                }
            }
            chunk.skipTo(piece.to);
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
