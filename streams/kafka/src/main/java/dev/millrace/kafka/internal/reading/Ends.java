package dev.millrace.kafka.internal.reading;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.internal.cluster.Cluster;
import dev.millrace.kafka.internal.cluster.KafkaSettings;
import dev.millrace.kafka.internal.cluster.Partition;
import dev.millrace.kafka.internal.cluster.PartitionRange;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where each partition ended when last asked, and which of them an open transaction holds back. Thread-safe. */
final class Ends {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);
    /** Transactions that are merely in progress take less. */
    private static final Duration LONG_OPEN = Duration.ofSeconds(30);

    private static final End UNKNOWN = new End(0, 0, 0, false);

    private final KafkaSettings settings;
    private final Cluster cluster;
    private final Map<TopicPartition, End> ends = new ConcurrentHashMap<>();

    /** {@code sinceNanos} is when {@code readable} last moved, or was the end. */
    private record End(long readable, long written, long sinceNanos, boolean reported) {
        boolean isHeld() {
            return readable < written;
        }

        String describe(TopicPartition id) {
            return "the transaction that is open in %s at offset %d, which holds back %d records"
                    .formatted(Partition.nameOf(id), readable, written - readable);
        }
    }

    Ends(KafkaSettings settings, Cluster cluster) {
        this.settings = settings;
        this.cluster = cluster;
    }

    void put(Partition partition) {
        End end = new End(partition.latest(), partition.written(), System.nanoTime(), false);
        ends.put(partition.id(), end);
        if (settings.untilEnd() && end.isHeld()) {
            LOG.warn("This run ends before {}", end.describe(partition.id()));
        }
    }

    void remove(TopicPartition id) {
        ends.remove(id);
    }

    long readable(TopicPartition id) {
        return ends.getOrDefault(id, UNKNOWN).readable;
    }

    long written(TopicPartition id) {
        return ends.getOrDefault(id, UNKNOWN).written;
    }

    /** Asks with one request for all, and with a second if any has records that are not yet read. */
    void update(List<PartitionRange> ranges) {
        Map<TopicPartition, Long> written = cluster.offsets(
                ranges.stream().map(PartitionRange::id).collect(Collectors.toSet()), OffsetSpec.latest());
        Map<TopicPartition, Long> readable = cluster.readableEnds(ranges.stream()
                .filter(range -> range.start() < written.getOrDefault(range.id(), 0L))
                .map(PartitionRange::id)
                .collect(Collectors.toSet()));
        written.forEach((id, end) -> ends.put(id, next(id, Math.min(end, readable.getOrDefault(id, end)), end)));
    }

    private End next(TopicPartition id, long readable, long written) {
        End before = ends.getOrDefault(id, UNKNOWN);
        if (!before.isHeld() || before.readable != readable || readable == written) {
            return new End(readable, written, System.nanoTime(), false);
        }
        End held = new End(
                readable, written, before.sinceNanos, System.nanoTime() - before.sinceNanos > LONG_OPEN.toNanos());
        if (held.reported && !before.reported) {
            LOG.warn("For {} s, reading has waited for {}", LONG_OPEN.toSeconds(), held.describe(id));
        }
        return held;
    }

    Optional<String> openTransaction() {
        return ends.entrySet().stream()
                .filter(end -> end.getValue().isHeld())
                .findFirst()
                .map(end -> end.getValue().describe(end.getKey()));
    }
}
