package dev.millrace.kafka.internal.reading;

import static java.util.Objects.requireNonNull;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.internal.cluster.Cluster;
import dev.millrace.kafka.internal.cluster.KafkaSettings;
import dev.millrace.kafka.internal.cluster.LogMark;
import dev.millrace.kafka.internal.cluster.Partition;
import dev.millrace.kafka.internal.cluster.PartitionRange;
import dev.millrace.streams.SourceException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.LogTruncationException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out what a partition's log has lost, and either refuses to go on or says from where. Its calls wait for the brokers. */
record LogCheck(KafkaSettings settings, Cluster cluster) {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);
    private static final Duration PATIENCE = Duration.ofSeconds(3);
    /** A log that has diverged differs in its last offsets, so no more are read to find that out. */
    private static final int TAIL = 10_000;

    long earliest(TopicPartition id) {
        return offsetOf(id, OffsetSpec.earliest());
    }

    private long offsetOf(TopicPartition id, OffsetSpec spec) {
        return requireNonNull(cluster.offsets(Set.of(id), spec).get(id));
    }

    /** Returns if it is acceptable that the log now starts after {@code position}. */
    void deleted(TopicPartition id, long position, long earliest) {
        Optional<Boolean> compacted = cluster.isOnlyCompacted(id.topic());
        if (!compacted.orElse(false)) {
            lost(
                    "%s: offsets %d to %d were deleted before they were trained%s"
                            .formatted(
                                    Partition.nameOf(id),
                                    position,
                                    earliest - 1,
                                    compacted.isEmpty()
                                            ? " (or only compacted away, which takes the right DescribeConfigs to tell)"
                                            : ""),
                    "the earliest record that is left");
        }
    }

    /** Whether the range's mark, which the log no longer has, was replaced. It may just have been compacted away. */
    boolean wasReplaced(TopicPartition id, LogMark mark) {
        return firstNewerThan(id, mark, Math.max(mark.since(), mark.offset() - TAIL))
                        .isPresent()
                || endOfEpoch(id, mark).isPresent();
    }

    /**
     * Returns the offset from which the log is not the one that was read, if it is acceptable to go on from there.
     *
     * @param byEpoch that offset as the consumer has found it, if it has
     */
    long diverged(PartitionRange range, OptionalLong byEpoch) {
        TopicPartition id = range.id();
        LogMark mark = range.mark();
        OptionalLong epoch = byEpoch.isPresent() || mark == null ? byEpoch : endOfEpoch(id, mark);
        OptionalLong time = mark == null ? OptionalLong.empty() : firstNewerThan(id, mark, 0);
        // Records before those that were read may be newer without being new.
        boolean timeCounts = mark != null && (epoch.isEmpty() || time.orElse(-1) >= mark.since());
        long end = offsetOf(id, OffsetSpec.latest());
        OptionalLong found = LongStream.concat(epoch.stream(), timeCounts ? time.stream() : LongStream.empty())
                .min();
        if (found.isEmpty() && mark != null && end <= mark.offset()) {
            found = OptionalLong.of(end);
        }
        long read = Math.max(range.start(), mark == null ? 0 : mark.offset() + 1);
        lost(
                "%s: the log diverged %s. It had been read up to offset %d, and what it held there is gone, as after an unclean leader election, a restore from backup or a topic that was created again%s"
                        .formatted(
                                Partition.nameOf(id),
                                found.isPresent()
                                        ? "at offset " + found.getAsLong()
                                        : mark == null
                                                ? "from the position, or never reached it: it ends at offset " + end
                                                : "at or before offset " + mark.offset(),
                                read - 1,
                                found.isPresent() && epoch.isEmpty()
                                        ? ". If new records can be dated before old ones, it may have diverged earlier"
                                        : ""),
                found.isPresent() ? "offset " + found.getAsLong() : "the earliest record");
        return Math.max(found.orElse(0), earliest(id));
    }

    void lost(String what, String from) {
        if (!settings.allowDataLoss()) {
            throw new SourceException(what + ". To go on from " + from + ", set allowDataLoss()");
        }
        LOG.warn("{}; going on from {}", what, from);
    }

    /**
     * A restored broker hands out the same epochs again, but what it has gained since is later than all that was read. The records
     * themselves are read, since the broker's search by time also finds aborted ones and transactions' markers.
     */
    private OptionalLong firstNewerThan(TopicPartition id, LogMark mark, long from) {
        long hit = offsetOf(id, OffsetSpec.forTimestamp(mark.newest() + 1));
        if (hit < 0 || hit > mark.offset()) {
            return OptionalLong.empty();
        }
        long end = Math.min(mark.offset() + 1, offsetOf(id, OffsetSpec.latest()));
        return withConsumerAt(id, new OffsetAndMetadata(Math.max(hit, from)), consumer -> {
            long movedAt = System.nanoTime();
            while (consumer.position(id) < end && System.nanoTime() - movedAt < PATIENCE.toNanos()) {
                long before = consumer.position(id);
                for (ConsumerRecord<?, ?> record : consumer.poll(Duration.ofMillis(100))) {
                    if (record.offset() < end && record.timestamp() > mark.newest()) {
                        return OptionalLong.of(record.offset());
                    }
                }
                movedAt = consumer.position(id) > before ? System.nanoTime() : movedAt;
            }
            return OptionalLong.empty();
        });
    }

    /**
     * Returns where the mark's leader epoch ends, if that is at or before the mark. Only a consumer can ask that, and one that has been
     * told of an epoch which the brokers never reached ignores them from then on, so this has its own.
     */
    private OptionalLong endOfEpoch(TopicPartition id, LogMark mark) {
        if (mark.epoch() < 0 || cluster.leaderEpoch(id) <= mark.epoch()) {
            return OptionalLong.empty();
        }
        return withConsumerAt(id, new OffsetAndMetadata(mark.offset() + 1, Optional.of(mark.epoch()), ""), consumer -> {
            consumer.poll(PATIENCE);
            return OptionalLong.empty();
        });
    }

    /** If the position turns out not to be in the log, returns any offset at which the consumer has found that it diverged. */
    private OptionalLong withConsumerAt(
            TopicPartition id, OffsetAndMetadata position, Function<KafkaConsumer<?, ?>, OptionalLong> search) {
        KafkaConsumer<?, ?> consumer = new KafkaConsumer<>(settings.forReplay().consumerConfig(1));
        try {
            consumer.assign(List.of(id));
            consumer.seek(id, position);
            return search.apply(consumer);
        } catch (OffsetOutOfRangeException e) {
            return divergenceIn(e, id);
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    static OptionalLong divergenceIn(OffsetOutOfRangeException failure, TopicPartition id) {
        OffsetAndMetadata divergence = failure instanceof LogTruncationException truncation
                ? truncation.divergentOffsets().get(id)
                : null;
        return divergence == null ? OptionalLong.empty() : OptionalLong.of(divergence.offset());
    }
}
