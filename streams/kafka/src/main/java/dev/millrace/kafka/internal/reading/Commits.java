package dev.millrace.kafka.internal.reading;

import dev.millrace.kafka.internal.cluster.LogMark;
import dev.millrace.kafka.internal.cluster.Partition;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * What a run has committed, through all its epochs, and so what it is to commit next. No commit moves back, whoever made it, and none
 * is left to expire. Thread-safe.
 */
final class Commits {
    /** Kafka drops the commit of a group with no members once it is a retention time old, which is at least a minute. */
    private static final long RENEWAL_NANOS = Duration.ofSeconds(10).toNanos();

    private final Map<TopicPartition, Made> made = new ConcurrentHashMap<>();
    /** Those whose log has diverged, where the group's offset is of the old one. */
    private final Set<TopicPartition> rewound = ConcurrentHashMap.newKeySet();

    private record Made(OffsetAndMetadata commit, long atNanos) {}

    /** Any start but the earliest is committed at once, or a restart would choose it anew and miss what came between. */
    Commits(List<Partition> partitions, boolean fromEarliest) {
        partitions.stream()
                .filter(partition -> fromEarliest || partition.committed())
                .forEach(partition -> note(partition.id(), LogMark.commit(partition.start(), partition.mark())));
    }

    /** Returns those of the offsets that are ahead of the last commit, and now and then the last commits of the others. */
    Map<TopicPartition, OffsetAndMetadata> due(Map<TopicPartition, OffsetAndMetadata> reached) {
        Map<TopicPartition, OffsetAndMetadata> due = new HashMap<>();
        reached.forEach((id, offset) -> {
            Made last = made.get(id);
            if (last == null || offset.offset() > last.commit.offset()) {
                due.put(id, offset);
            } else if (System.nanoTime() - last.atNanos > RENEWAL_NANOS) {
                due.put(id, last.commit);
            }
        });
        return due;
    }

    /** Leaves out the offsets that another process has passed, given what the group has now. */
    Map<TopicPartition, OffsetAndMetadata> notBehind(
            Map<TopicPartition, OffsetAndMetadata> due, Map<TopicPartition, OffsetAndMetadata> groups) {
        Map<TopicPartition, OffsetAndMetadata> ahead = new HashMap<>(due);
        due.forEach((id, offset) -> {
            OffsetAndMetadata theirs = groups.get(id);
            if (theirs != null && theirs.offset() > offset.offset() && !rewound.contains(id)) {
                note(id, theirs);
                ahead.remove(id);
            }
        });
        return ahead;
    }

    void made(Map<TopicPartition, OffsetAndMetadata> offsets) {
        offsets.forEach(this::note);
        rewound.removeAll(offsets.keySet());
    }

    /** Lets the partition's next commit be any offset. */
    void rewind(TopicPartition id) {
        rewound.add(id);
        made.remove(id);
    }

    private void note(TopicPartition id, OffsetAndMetadata commit) {
        made.put(id, new Made(commit, System.nanoTime()));
    }
}
