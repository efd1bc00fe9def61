package dev.millrace.kafka;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Split;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.ChunkBuilder;
import dev.millrace.streams.Ledger;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** The records of one poll, not yet decoded. */
record Poll(List<Piece> pieces) {
    /** One partition's records, which account for all its offsets from {@code from} up to {@code to}. */
    record Piece(Split split, long from, long to, List<ConsumerRecord<byte[], ByteBuffer>> records) {}

    /** Decodes the records that {@code settled} does not have, up to the first that cannot be decoded. */
    <T> Chunk<T> decode(RecordFormat<T> format, Ledger settled) {
        int records = pieces.stream().mapToInt(piece -> piece.records.size()).sum();
        RecordFormat.Decoder<T> decoder = format.decoder(records);
        ChunkBuilder chunk = new ChunkBuilder(records);
        for (Piece piece : pieces) {
            long untouched = settled.untouchedFrom(piece.split);
            chunk.start(piece.split, piece.from);
            for (ConsumerRecord<byte[], ByteBuffer> record : piece.records) {
                long offset = record.offset();
                if (offset >= piece.to
                        || record.value() == null
                        || (offset < untouched && settled.isSettled(piece.split, offset))) {
                    continue;
                }
                try {
                    decoder.add(record);
                    chunk.row(offset);
                } catch (Throwable e) {
                    String problem = e instanceof DataException ? e.getMessage() : e.toString();
                    chunk.skipTo(offset);
                    return chunk.build(decoder.rows())
                            .thenFail(new DataException(
                                    new Origin(piece.split, offset), "cannot decode the record: " + problem, e));
                }
            }
            chunk.skipTo(piece.to);
        }
        return chunk.build(decoder.rows());
    }
}
