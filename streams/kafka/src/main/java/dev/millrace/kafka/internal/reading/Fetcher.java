package dev.millrace.kafka.internal.reading;

import static java.util.Objects.requireNonNull;

import dev.millrace.kafka.internal.cluster.Cluster;
import dev.millrace.kafka.internal.cluster.LogMark;
import dev.millrace.kafka.internal.cluster.PartitionRange;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Fills the lanes from a consumer, and only with records of the log that was read before. When a partition is taken on, and whenever a
 * connection has been replaced, its mark is fetched again and compared first. Only the poll thread uses it.
 */
final class Fetcher {
    private final PollingConsumer consumer;
    private final Assignment assignment;
    private final LogCheck check;
    private final Lanes lanes;
    private final Reconnections reconnections;

    Fetcher(PollingConsumer consumer, Assignment assignment, LogCheck check, Lanes lanes) {
        this.consumer = consumer;
        this.assignment = assignment;
        this.check = check;
        this.lanes = lanes;
        reconnections = new Reconnections(consumer.metrics());
    }

    /** Starts reading a range, and drops whatever had been fetched of its partition. */
    void begin(PartitionRange range) {
        lanes.open(range);
        consumer.seek(
                range.id(), range.mark() == null ? range.start() : range.mark().offset());
    }

    /** Polls these partitions once, and returns how many records came. */
    int fetch(Set<TopicPartition> wanted, Duration timeout) {
        long started = System.nanoTime();
        ConsumerRecords<byte[], ByteBuffer> polled;
        try {
            polled = consumer.pollOnly(wanted, timeout);
        } catch (OffsetOutOfRangeException e) {
            e.offsetOutOfRangePartitions().forEach((id, position) -> outOfRange(id, position, e));
            return 0;
        } finally {
            lanes.waited(wanted, System.nanoTime() - started);
        }
        if (reconnections.haveHappened()) {
            restart();
            return 0;
        }
        Set<TopicPartition> moved = new HashSet<>(polled.partitions());
        Map<TopicPartition, OffsetAndMetadata> next = polled.nextOffsets();
        moved.addAll(next.keySet());
        try {
            moved.forEach(id -> accept(id, polled.records(id), next.get(id)));
        } catch (Cluster.Unreachable e) {
            restart(); // The rest of this poll is lost.
        }
        return polled.count();
    }

    private void restart() {
        for (Lane lane : lanes.all()) {
            begin(lane.range);
            requireNonNull(lanes.get(lane.range.id())).starvedNanos = lane.starvedNanos;
        }
    }

    /** A partition that a group has just handed over has no lane yet, and is read again once it has. */
    private void accept(
            TopicPartition id, List<ConsumerRecord<byte[], ByteBuffer>> records, @Nullable OffsetAndMetadata next) {
        Lane lane = lanes.get(id);
        if (lane == null) {
            return;
        }
        LogMark mark = lane.range.mark();
        if (mark == null || !lane.verifying) {
            lane.add(
                    records,
                    Math.max(
                            next == null ? 0 : next.offset(),
                            records.isEmpty()
                                    ? 0
                                    : records.get(records.size() - 1).offset() + 1));
        } else if ((!records.isEmpty() && records.get(0).offset() == mark.offset())
                ? mark.matches(records.get(0))
                : !check.wasReplaced(id, mark)) {
            verified(lane);
        } else {
            diverged(lane, OptionalLong.empty());
        }
    }

    private void verified(Lane lane) {
        lane.verifying = false;
        lane.starvedNanos = 0;
        consumer.seek(lane.range.id(), lane.fetched);
    }

    private void diverged(Lane lane, OptionalLong byEpoch) {
        begin(assignment.rewind(lane.range, check.diverged(lane.range, byEpoch)));
    }

    private void outOfRange(TopicPartition id, long position, OffsetOutOfRangeException failure) {
        Lane lane = lanes.get(id);
        if (lane == null) {
            return;
        }
        try {
            long earliest = check.earliest(id);
            if (position >= earliest || failure instanceof LogTruncationException) {
                outOfLog(lane, LogCheck.divergenceIn(failure, id));
            } else if (lane.verifying) {
                verified(lane); // Retention has taken the mark, and with it all that could differ.
            } else {
                check.deleted(id, position, earliest);
                lane.add(List.of(), earliest);
                consumer.seek(id, earliest);
            }
        } catch (Cluster.Unreachable e) {
            begin(lane.range); // To meet it again.
        }
    }

    /** What was only fetched never counts, so the log has diverged only if it has from what has left the lane. */
    private void outOfLog(Lane lane, OptionalLong byEpoch) {
        if (!lane.verifying && lane.fetched > lane.range.start()) {
            begin(lane.range);
        } else {
            diverged(lane, byEpoch);
        }
    }
}
