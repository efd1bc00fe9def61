package dev.millrace.kafka.internal.reading;

import dev.millrace.kafka.internal.cluster.PartitionRange;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Decides which partitions to fetch, and when their records can be merged: once every partition that has a backlog has some here. An
 * idle partition is never waited for. Only the poll thread uses it.
 */
final class Lanes {
    /** How long the others wait for a partition that has a backlog and delivers nothing, as when its leader is down. */
    private static final long PATIENCE_NANOS = Duration.ofSeconds(2).toNanos();

    private final Map<TopicPartition, Lane> lanes = new LinkedHashMap<>();
    private final ToLongFunction<TopicPartition> ends;
    private final int recordsInFetch;
    private final int bytesInFetch;
    private final int recordsInPoll;

    /** {@code ends} says how far a partition could be read a moment ago. */
    Lanes(ToLongFunction<TopicPartition> ends, int recordsInFetch, int bytesInFetch, int recordsInPoll) {
        this.bytesInFetch = bytesInFetch;
        this.ends = ends;
        this.recordsInFetch = recordsInFetch;
        this.recordsInPoll = recordsInPoll;
    }

    /** Replaces any lane that the partition had. */
    Lane open(PartitionRange range) {
        Lane lane = new Lane(range);
        lanes.put(range.id(), lane);
        return lane;
    }

    @Nullable
    Lane get(TopicPartition id) {
        return lanes.get(id);
    }

    List<Lane> all() {
        return List.copyOf(lanes.values());
    }

    void retain(Collection<TopicPartition> ids) {
        lanes.keySet().retainAll(ids);
    }

    /** Returns the partitions that have room for more records. */
    Set<TopicPartition> wanted() {
        return idsOf(lane -> lane.verifying || (lane.fetched < lane.range.end() && isAtMost(lane, 2)));
    }

    /** Counts a time in which the consumer was asked for these partitions. */
    void waited(Set<TopicPartition> asked, long nanos) {
        lanes.values().stream()
                .filter(lane -> asked.contains(lane.range.id()) && (lane.verifying || hasBacklog(lane)))
                .forEach(lane -> lane.starvedNanos += nanos);
    }

    Set<TopicPartition> starved() {
        return idsOf(lane -> lane.starvedNanos > PATIENCE_NANOS);
    }

    /** Whether a burst has taken a partition past its known end, so that the others may have unknown backlogs too. */
    boolean hasBurst() {
        return lanes.values().stream()
                .anyMatch(lane -> lane.size() > 0 && lane.fetched > ends.applyAsLong(lane.range.id()));
    }

    /** Whether {@link #take} would give records, or move a partition past offsets that have none. */
    boolean isReady() {
        // Topping a lane up before it is empty keeps polls from getting small.
        return lanes.values().stream().noneMatch(lane -> isAtMost(lane, 4) && isAwaited(lane))
                && lanes.values().stream()
                        .anyMatch(lane -> lane.range.start() < Math.min(lane.fetched, lane.range.end()));
    }

    boolean isVerifying() {
        return lanes.values().stream().anyMatch(lane -> lane.verifying);
    }

    Poll take() {
        return TimeMerge.take(lanes.values(), recordsInPoll, this::isAwaited);
    }

    /** Whether a lane holds no more than this fraction of a fetch. */
    private boolean isAtMost(Lane lane, int oneIn) {
        return lane.size() <= recordsInFetch / oneIn && lane.bytes() <= bytesInFetch / oneIn;
    }

    private boolean isAwaited(Lane lane) {
        return hasBacklog(lane) && lane.starvedNanos <= PATIENCE_NANOS;
    }

    private boolean hasBacklog(Lane lane) {
        return lane.fetched < Math.min(lane.range.end(), ends.applyAsLong(lane.range.id()));
    }

    private Set<TopicPartition> idsOf(Predicate<Lane> test) {
        return lanes.values().stream().filter(test).map(lane -> lane.range.id()).collect(Collectors.toSet());
    }
}
