package dev.millrace.kafka.internal.reading;

import dev.millrace.kafka.internal.cluster.LogMark;
import dev.millrace.kafka.internal.cluster.Partition;
import dev.millrace.kafka.internal.cluster.PartitionRange;
import dev.millrace.streams.internal.ledger.OffsetSet;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.util.ArrayDeque;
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
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The partitions that one epoch's consumer owns, how far each has been read, and what may be committed for it. Thread-safe.
 *
 * <p>In a group, each spell of owning a partition is a split of its own. Rows that are acknowledged after the partition has
 * moved on then settle a split that is never committed.
 */
final class Assignment {
    private static final int RETIRED_SPLITS = 1024;

    private final SourceLedger ledger;
    private final boolean inGroup;
    private final Map<TopicPartition, PartitionRange> owned = new LinkedHashMap<>();
    private final Deque<TrackedSplit> retired = new ArrayDeque<>();

    /** Owned, and missing from the brokers. They keep their ranges in case they come back. */
    private final Set<TopicPartition> suspended = new HashSet<>();

    final Commits commits;
    /** What was settled when the epoch began, less what each later generation of a split has to read again. */
    private final Map<Generation, SourceLedger> rewoundStarts = new HashMap<>();

    private final SourceLedger atStart;

    private record Generation(TrackedSplit split, int number) {}

    Assignment(SourceLedger ledger, boolean inGroup, Commits commits) {
        this.ledger = ledger;
        this.inGroup = inGroup;
        this.commits = commits;
        atStart = ledger.copy();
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
        commits.rewind(id);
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

    synchronized boolean isOwned(TrackedSplit split) {
        return !inGroup
                || owned.values().stream().anyMatch(range -> range.split().equals(split));
    }

    synchronized boolean isFinished() {
        return !inGroup && owned.values().stream().allMatch(PartitionRange::isEmpty);
    }

    /** Moves the ranges past a poll. */
    synchronized void advance(Poll poll) {
        for (Poll.Piece piece : poll.pieces()) {
            PartitionRange rest = piece.rest();
            if (!piece.isEmpty() && owned.replace(rest.id(), rest) != null && rest.mark() != null) {
                ledger.mark(rest.split(), rest.mark().toString());
            }
        }
    }

    /** Takes on a partition that the group has handed over. */
    synchronized PartitionRange beginSpell(TopicPartition id, long start, @Nullable LogMark mark) {
        TrackedSplit split = Partition.splitOf(id, UUID.randomUUID().toString(), 0);
        PartitionRange range = new PartitionRange(id, split, ledger.begin(split, start), Long.MAX_VALUE, mark);
        owned.put(id, range);
        return range;
    }

    /** Returns what is left of a range once the records from this offset on are known to be others than were read. */
    synchronized PartitionRange rewind(PartitionRange range, long offset) {
        SourceLedger start = settledAtStart(range.split()).copy();
        start.rewind(range.split(), offset);
        ledger.rewind(range.split(), offset);
        commits.rewind(range.id());
        TrackedSplit split = ledger.current(range.split());
        rewoundStarts.put(new Generation(split, split.generation()), start);
        PartitionRange rest = new PartitionRange(range.id(), split, Math.min(range.start(), offset), range.end(), null);
        owned.replace(range.id(), rest);
        return rest;
    }

    OffsetSet needless(TrackedSplit split) {
        return settledAtStart(split).needless(split);
    }

    private synchronized SourceLedger settledAtStart(TrackedSplit split) {
        return rewoundStarts.getOrDefault(new Generation(split, split.generation()), atStart);
    }

    /** Returns the commits that are due. */
    synchronized Map<TopicPartition, OffsetAndMetadata> uncommitted() {
        Map<TopicPartition, OffsetAndMetadata> reached = new HashMap<>();
        owned.forEach((id, range) -> {
            long offset = ledger.commitOffset(range.split());
            if (offset >= 0 && !suspended.contains(id)) {
                reached.put(id, LogMark.commit(offset, range.mark()));
            }
        });
        return commits.due(reached);
    }

    /** Returns how many offsets below these ends are not settled. */
    synchronized long lag(ToLongFunction<TopicPartition> ends) {
        return owned.values().stream()
                .filter(range -> !suspended.contains(range.id()))
                .mapToLong(range ->
                        ledger.unsettledBelow(range.split(), Math.max(range.start(), ends.applyAsLong(range.id()))))
                .sum();
    }
}
