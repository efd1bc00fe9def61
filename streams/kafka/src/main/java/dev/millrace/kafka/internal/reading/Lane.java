package dev.millrace.kafka.internal.reading;

import dev.millrace.kafka.internal.cluster.LogMark;
import dev.millrace.kafka.internal.cluster.PartitionRange;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** One partition's records between the consumer and the {@link TimeMerge}. Only the poll thread uses it. */
final class Lane {
    private static final int TAIL = 7;

    /** Those from {@link #head} on are waiting. */
    private List<ConsumerRecord<byte[], ByteBuffer>> records = List.of();
    /** Their timestamps, so that merging many lanes touches no record. */
    private long[] times = {};

    /** The bytes of all that the lane has had before each, and after the last. */
    private long[] bytesBefore = {0};
    /** How far the waiting records reach in time. */
    private long horizon;

    private int head;
    /** How many of the waiting records the merge has taken. */
    private int taken;

    /** What has yet to leave the lane, as of the last {@link #cut}. */
    PartitionRange range;
    /** The offset that the consumer goes on from. */
    long fetched;
    /** Whether the consumer is fetching the range's mark, and no records yet. */
    boolean verifying;
    /** How long the consumer has been asked for records that should be there. */
    long starvedNanos;

    private long newest;

    Lane(PartitionRange range) {
        this.range = range;
        fetched = range.start();
        verifying = range.mark() != null;
        newest = range.mark() == null ? -1 : range.mark().newest();
    }

    /** Takes what was fetched, which accounts for every offset below {@code next}. */
    void add(List<ConsumerRecord<byte[], ByteBuffer>> more, long next) {
        int kept = size();
        int count = more.size();
        while (count > 0 && more.get(count - 1).offset() >= range.end()) {
            count--;
        }
        List<ConsumerRecord<byte[], ByteBuffer>> joined = new ArrayList<>(kept + count);
        joined.addAll(records.subList(head, records.size()));
        joined.addAll(more.subList(0, count));
        times = Arrays.copyOfRange(times, head, head + joined.size());
        bytesBefore = Arrays.copyOfRange(bytesBefore, head, head + joined.size() + 1);
        for (int i = kept; i < times.length; i++) {
            ConsumerRecord<byte[], ByteBuffer> record = joined.get(i);
            times[i] = record.timestamp();
            bytesBefore[i + 1] = bytesBefore[i]
                    + Math.max(0, record.serializedKeySize())
                    + Math.max(0, record.serializedValueSize());
        }
        if (times.length > 0) {
            // The last record may be a late one.
            long[] tail = Arrays.copyOfRange(times, Math.max(0, times.length - TAIL), times.length);
            Arrays.sort(tail);
            horizon = Math.max(times[times.length - 1], tail[(tail.length - 1) / 2]);
        }
        records = joined;
        head = 0;
        fetched = Math.max(fetched, next);
        starvedNanos = 0;
    }

    int size() {
        return times.length - head - taken;
    }

    /** Returns when the next record is due. One that is dated far ahead does not hold back those behind it. */
    long nextTime() {
        return Math.min(times[head + taken], horizon);
    }

    long bytes() {
        return bytesBefore[times.length] - bytesBefore[head + taken];
    }

    /** Returns the record's size. */
    long takeOne() {
        int at = head + taken++;
        newest = Math.max(newest, times[at]);
        return bytesBefore[at + 1] - bytesBefore[at];
    }

    /** Returns the records that have been taken, and moves the range past them and past the offsets after them that have none. */
    Poll.Piece cut() {
        List<ConsumerRecord<byte[], ByteBuffer>> piece = records.subList(head, head + taken);
        head += taken;
        taken = 0;
        LogMark mark = range.mark();
        // After a resume, records are read again below the mark.
        if (!piece.isEmpty() && (mark == null || records.get(head - 1).offset() > mark.offset())) {
            mark = LogMark.of(records.get(head - 1), mark == null ? range.start() : mark.since(), newest);
        }
        long from = range.start();
        range = range.from(
                Math.max(
                        from,
                        size() == 0
                                ? Math.min(fetched, range.end())
                                : records.get(head).offset()),
                mark);
        if (size() == 0) { // An idle partition must not keep its last fetch alive.
            records = List.of();
            times = new long[0];
            bytesBefore = new long[1];
            head = 0;
        }
        return new Poll.Piece(from, piece, range);
    }
}
