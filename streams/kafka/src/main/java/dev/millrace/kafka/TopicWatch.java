package dev.millrace.kafka;

import dev.millrace.rows.Split;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceException;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Follows a source's partitions through all the epochs of a run: where they end, which are new, and which are gone. */
final class TopicWatch {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);
    private static final Duration BETWEEN_SEARCHES = Duration.ofMillis(2500);

    private static final String GO_ON = ". To go on without it, open the loader again";

    /** A broker that is starting may know no topics yet. */
    private static final int LOOKS_UNTIL_GONE = 5;

    private final KafkaSettings settings;
    private final Cluster cluster;
    private final Map<TopicPartition, Long> ends = new ConcurrentHashMap<>();
    private final Map<String, Integer> looksMissing = new ConcurrentHashMap<>();
    private final Map<TopicPartition, Partition> partitions = Collections.synchronizedMap(new LinkedHashMap<>());

    private volatile long searchedAt = System.nanoTime();
    private volatile boolean unreachable;

    TopicWatch(KafkaSettings settings, Cluster cluster, List<Partition> atOpening) {
        this.settings = settings;
        this.cluster = cluster;
        atOpening.forEach(this::remember);
    }

    /** Returns the partitions that an epoch starts with. */
    List<Partition> partitions() {
        return List.copyOf(partitions.values());
    }

    long lag(Assignment assignment) {
        return assignment.lag(ends);
    }

    boolean isUnreachable() {
        return unreachable;
    }

    boolean isSearchDue() {
        return !settings.untilEnd()
                && !settings.joinsGroup()
                && System.nanoTime() - searchedAt > BETWEEN_SEARCHES.toNanos();
    }

    /** Kafka fetches by a topic's name, so an epoch must not start on another topic of that name. */
    void checkNotRecreated() {
        try {
            Map<String, String> ids = cluster.topicIds();
            partitions().forEach(partition -> checkSame(partition.id(), partition.split(), ids));
        } catch (Cluster.Unreachable e) {
            LOG.debug("The next look will check {}", settings, e);
        }
    }

    /** Asks the brokers once, and changes what the poller reads to match. */
    void look(Poller poller, Assignment assignment, Ledger ledger) {
        try {
            Map<String, String> ids = cluster.topicIds();
            if (settings.joinsGroup()) {
                settings.topics().names().stream()
                        .filter(topic -> isGone(topic, ids))
                        .findFirst()
                        .ifPresent(topic -> {
                            throw new Deleted(deleted(topic) + GO_ON);
                        });
            } else {
                followDeletions(ids, poller, assignment);
            }
            if (isSearchDue()) {
                adopt(cluster.partitions(), poller, assignment, ledger);
            } else if (!settings.untilEnd()) {
                Set<TopicPartition> present = assignment.present();
                present.removeIf(id -> !ids.containsKey(id.topic()));
                ends.putAll(cluster.offsets(present, OffsetSpec.latest()));
            }
            unreachable = false;
        } catch (Deleted e) {
            throw e;
        } catch (SourceException e) {
            unreachable = true;
            LOG.debug("Cannot look at {}", settings, e);
        }
    }

    /** A commit that names a deleted topic is retried until it times out, and nothing is polled meanwhile. */
    private void followDeletions(Map<String, String> ids, Poller poller, Assignment assignment) {
        List<PartitionRange> ranges = assignment.ranges();
        Set<TopicPartition> present = assignment.present();
        Set<String> gone = ranges.stream()
                .map(range -> range.id().topic())
                .distinct()
                .filter(topic -> isGone(topic, ids))
                .collect(Collectors.toSet());
        for (PartitionRange range : ranges) {
            checkSame(range.id(), range.split(), ids);
            boolean exists = ids.containsKey(range.id().topic());
            if (exists && !present.contains(range.id())) {
                poller.add(range);
            } else if (!exists && present.contains(range.id())) {
                poller.suspend(range.id());
            }
            if (gone.contains(range.id().topic())) {
                leave(range, assignment);
            }
        }
    }

    /** Call it once a look for each topic. */
    private boolean isGone(String topic, Map<String, String> ids) {
        if (ids.containsKey(topic)) {
            looksMissing.remove(topic);
            return false;
        }
        return looksMissing.merge(topic, 1, Integer::sum) >= LOOKS_UNTIL_GONE;
    }

    private void checkSame(TopicPartition id, Split split, Map<String, String> ids) {
        String now = ids.get(id.topic());
        if (now != null && !Partition.splitOf(id, now, split.number()).equals(split)) {
            throw new Deleted("topic " + id.topic()
                    + " was deleted and created again while it was being read; anything unread of the old one is lost. To go on, open the loader again"
                    + (settings.allowDataLoss() ? "" : " with allowDataLoss()"));
        }
    }

    private void leave(PartitionRange range, Assignment assignment) {
        long end = ends.getOrDefault(range.id(), 0L);
        boolean unread = range.start() < end;
        String what = deleted(range.id().topic())
                + (unread
                        ? ": offsets %d to %d of partition %d were never trained"
                                .formatted(range.start(), end - 1, range.id().partition())
                        : "");
        boolean named = settings.topics().pattern() == null;
        if (settings.untilEnd() ? unread : named || (unread && !settings.allowDataLoss())) {
            throw new Deleted(what + GO_ON);
        }
        if (!settings.untilEnd()) {
            LOG.atLevel(unread ? Level.WARN : Level.INFO).log(what);
            assignment.remove(range.id());
            ends.remove(range.id());
            if (partitions.size() > 1) { // A consumer cannot start with none.
                partitions.remove(range.id());
            }
        }
    }

    private void adopt(List<Partition> found, Poller poller, Assignment assignment, Ledger ledger) {
        Map<TopicPartition, Split> owned =
                assignment.ranges().stream().collect(Collectors.toMap(PartitionRange::id, PartitionRange::split));
        for (Partition partition : found) {
            if (!owned.containsKey(partition.id())) {
                // An earlier topic of this name has been left, and a restart must not take it for lost.
                ledger.splits().stream()
                        .filter(split -> !split.equals(partition.split())
                                && Partition.idOf(split).equals(Optional.of(partition.id())))
                        .forEach(ledger::forget);
                long start = ledger.begin(partition.split(), partition.earliest());
                poller.add(new PartitionRange(partition.id(), partition.split(), start, Long.MAX_VALUE));
            }
            if (owned.getOrDefault(partition.id(), partition.split()).equals(partition.split())) {
                remember(partition);
            }
        }
        searchedAt = System.nanoTime();
    }

    private void remember(Partition partition) {
        partitions.put(partition.id(), partition);
        ends.put(partition.id(), partition.latest());
    }

    private static String deleted(String topic) {
        return "topic " + topic + " was deleted while it was being read";
    }

    private static final class Deleted extends SourceException {
        Deleted(String message) {
            super(message);
        }
    }
}
