package dev.millrace.kafka;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** One partition's records between the consumer and the {@link TimeMerge}. Only the poll thread uses it. */
final class Lane {
    private final ArrayDeque<ConsumerRecord<byte[], ByteBuffer>> queue = new ArrayDeque<>();
    /** What has yet to leave the lane, as of the last {@link #advance}. */
    PartitionRange range;
    /** The offset that the consumer goes on from. */
    long fetched;
    /** Whether the consumer is fetching the range's mark, and no records yet. */
    boolean verifying;
    /** How long the consumer has been asked for records that should be there. */
    long starvedNanos;

    private @Nullable ConsumerRecord<byte[], ByteBuffer> last;
    private long newest;
    private long lastTime;

    Lane(PartitionRange range) {
        this.range = range;
        fetched = range.start();
        verifying = range.mark() != null;
        newest = range.mark() == null ? -1 : range.mark().newest();
    }

    /** Takes what was fetched, which accounts for every offset below {@code next}. */
    void add(List<ConsumerRecord<byte[], ByteBuffer>> records, long next) {
        for (ConsumerRecord<byte[], ByteBuffer> record : records) {
            if (record.offset() < range.end()) {
                queue.add(record);
            }
        }
        lastTime = queue.isEmpty() ? lastTime : queue.getLast().timestamp();
        fetched = Math.max(fetched, next);
        starvedNanos = 0;
    }

    int size() {
        return queue.size();
    }

    /** Returns when the next record is due. One that is dated far ahead does not hold back those behind it. */
    long nextTime() {
        return Math.min(queue.getFirst().timestamp(), lastTime);
    }

    ConsumerRecord<byte[], ByteBuffer> remove() {
        ConsumerRecord<byte[], ByteBuffer> record = queue.removeFirst();
        newest = Math.max(newest, record.timestamp());
        last = record;
        return record;
    }

    /** Moves the range past what has been removed, and past the offsets after it that have no record. */
    void advance() {
        long next = queue.isEmpty()
                ? Math.min(fetched, range.end())
                : queue.getFirst().offset();
        Mark mark = range.mark();
        // After a resume, records are read again below the mark.
        if (last != null && (mark == null || last.offset() > mark.offset())) {
            mark = Mark.of(last, mark == null ? range.start() : mark.since(), newest);
        }
        range = range.from(Math.max(range.start(), next), mark);
        last = null;
    }
}
