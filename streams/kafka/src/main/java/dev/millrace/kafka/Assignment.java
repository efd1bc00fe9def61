package dev.millrace.kafka;

import dev.millrace.rows.Split;
import dev.millrace.streams.Ledger;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * The partitions that one epoch's consumer owns, how far each has been read, and what may be committed for it. Thread-safe.
 *
 * <p>In a group, each spell of owning a partition is a split of its own. Rows that are acknowledged after the partition has
 * moved on then settle a split that is never committed.
 */
final class Assignment {
    private static final int RETIRED_SPLITS = 1024;

    private final Ledger ledger;
    private final boolean inGroup;
    private final Map<TopicPartition, PartitionRange> owned = new LinkedHashMap<>();
    private final Deque<Split> retired = new ArrayDeque<>();

    /** Owned, and missing from the brokers. They keep their ranges in case they come back. */
    private final Set<TopicPartition> suspended = new HashSet<>();
    /** Shared by a run's epochs, so that reading a range again never moves a commit back. */
    private final Map<TopicPartition, Long> committed;

    Assignment(Ledger ledger, boolean inGroup, Map<TopicPartition, Long> committed) {
        this.ledger = ledger;
        this.inGroup = inGroup;
        this.committed = committed;
    }

    /** A suspended partition goes on with what was left of its range. */
    synchronized void add(PartitionRange range) {
        suspended.remove(range.id());
        owned.putIfAbsent(range.id(), range);
    }

    synchronized void suspend(TopicPartition id) {
        suspended.add(id);
    }

    /** Gives up a suspended partition for good. Kafka has dropped its commit. */
    synchronized void remove(TopicPartition id) {
        owned.remove(id);
        suspended.remove(id);
        committed.remove(id);
    }

    /** Returns the partitions that are not suspended. */
    synchronized Set<TopicPartition> present() {
        return owned.keySet().stream()
                .filter(id -> !suspended.contains(id))
                .collect(Collectors.toCollection(HashSet::new));
    }

    synchronized void revoke(Collection<TopicPartition> partitions) {
        partitions.stream().map(owned::remove).filter(Objects::nonNull).forEach(range -> retired.add(range.split()));
        retired.forEach(ledger::forget); // Again each time, since a late acknowledgement brings one back.
        while (retired.size() > RETIRED_SPLITS) {
            retired.remove();
        }
    }

    synchronized List<PartitionRange> ranges() {
        return List.copyOf(owned.values());
    }

    synchronized boolean isOwned(Split split) {
        return !inGroup
                || owned.values().stream().anyMatch(range -> range.split().equals(split));
    }

    synchronized boolean isFinished() {
        return !inGroup && owned.values().stream().allMatch(PartitionRange::isEmpty);
    }

    /** Cuts a poll to the ranges, and moves them past it. */
    synchronized Poll take(ConsumerRecords<byte[], ByteBuffer> polled) {
        Map<TopicPartition, Long> reached = new LinkedHashMap<>();
        for (TopicPartition id : polled.partitions()) {
            List<ConsumerRecord<byte[], ByteBuffer>> records = polled.records(id);
            reached.put(
                    id, records.isEmpty() ? 0 : records.get(records.size() - 1).offset() + 1);
        }
        polled.nextOffsets().forEach((id, next) -> reached.merge(id, next.offset(), Math::max));
        List<Poll.Piece> pieces = new ArrayList<>();
        reached.forEach((id, offset) -> {
            List<ConsumerRecord<byte[], ByteBuffer>> records = polled.records(id);
            PartitionRange range = owned.computeIfAbsent(
                    id,
                    unused -> newSpell(
                            id, records.isEmpty() ? offset : records.get(0).offset()));
            long next = Math.max(range.start(), Math.min(offset, range.end()));
            pieces.add(new Poll.Piece(range.split(), range.start(), next, records));
            owned.put(id, range.from(next));
        });
        return new Poll(pieces, !polled.isEmpty());
    }

    private PartitionRange newSpell(TopicPartition id, long start) {
        Split split = Partition.splitOf(id, UUID.randomUUID().toString(), 0);
        return new PartitionRange(id, split, ledger.begin(split, start), Long.MAX_VALUE);
    }

    /** Returns the offsets that are ahead of the last commit. */
    synchronized Map<TopicPartition, OffsetAndMetadata> uncommitted() {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        owned.forEach((id, range) -> {
            long offset = ledger.commitOffset(range.split());
            if (offset > committed.getOrDefault(id, -1L) && !suspended.contains(id)) {
                offsets.put(id, new OffsetAndMetadata(offset));
            }
        });
        return offsets;
    }

    void committed(Map<TopicPartition, OffsetAndMetadata> offsets) {
        offsets.forEach((id, offset) -> committed.merge(id, offset.offset(), Math::max));
    }

    /** Returns how many offsets below these ends are not settled. */
    synchronized long lag(Map<TopicPartition, Long> ends) {
        return owned.values().stream()
                .filter(range -> !suspended.contains(range.id()))
                .mapToLong(range -> ledger.unsettledBelow(
                        range.split(), Math.max(range.start(), ends.getOrDefault(range.id(), 0L))))
                .sum();
    }
}
