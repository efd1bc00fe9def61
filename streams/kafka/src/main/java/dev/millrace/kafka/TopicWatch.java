package dev.millrace.kafka;

import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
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

    /** A broker that is starting may know no topics yet. */
    private static final int LOOKS_UNTIL_GONE = 5;

    private final KafkaSettings settings;
    private final Cluster cluster;
    private final Map<TopicPartition, Long> ends = new ConcurrentHashMap<>();
    private final Map<TopicPartition, Integer> looksMissing = new ConcurrentHashMap<>();

    private volatile List<Partition> partitions;
    private volatile long searchedAt = System.nanoTime();
    private volatile boolean unreachable;

    TopicWatch(KafkaSettings settings, Cluster cluster, List<Partition> atOpening) {
        this.settings = settings;
        this.cluster = cluster;
        partitions = atOpening;
        atOpening.forEach(partition -> ends.put(partition.id(), partition.latest()));
    }

    /** Returns the partitions that an epoch starts with. */
    List<Partition> partitions() {
        return partitions;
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

    /** Asks the brokers once, and changes what the poller reads to match. */
    void look(Poller poller, Assignment assignment, Ledger ledger) {
        try {
            if (!settings.joinsGroup()) {
                suspendMissing(poller, assignment);
            }
            if (isSearchDue()) {
                adopt(cluster.partitions(), poller, assignment, ledger);
            } else if (!settings.untilEnd()) {
                ends.putAll(cluster.offsets(assignment.present(), OffsetSpec.latest()));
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
    private void suspendMissing(Poller poller, Assignment assignment) {
        Set<String> topics = cluster.allTopics();
        for (PartitionRange range : assignment.ranges()) {
            if (topics.contains(range.id().topic())) {
                if (settings.untilEnd() && !assignment.present().contains(range.id())) {
                    poller.add(range);
                }
                looksMissing.remove(range.id());
            } else {
                if (assignment.present().contains(range.id())) {
                    poller.suspend(range.id());
                }
                if (looksMissing.merge(range.id(), 1, Integer::sum) == LOOKS_UNTIL_GONE) {
                    report(range);
                }
            }
        }
    }

    private void report(PartitionRange range) {
        long end = ends.getOrDefault(range.id(), 0L);
        boolean unread = range.start() < end;
        String what = "topic " + range.id().topic() + " was deleted while it was being read"
                + (unread
                        ? ": offsets %d to %d of partition %d were never trained"
                                .formatted(range.start(), end - 1, range.id().partition())
                        : "");
        boolean named = settings.topics().pattern() == null;
        if (settings.untilEnd() ? unread : named || (unread && !settings.allowDataLoss())) {
            throw new Deleted(what + ". To go on without it, open the loader again");
        }
        LOG.atLevel(unread ? Level.WARN : Level.INFO).log(what);
    }

    private void adopt(List<Partition> found, Poller poller, Assignment assignment, Ledger ledger) {
        Map<TopicPartition, PartitionRange> owned =
                assignment.ranges().stream().collect(Collectors.toMap(PartitionRange::id, range -> range));
        Set<TopicPartition> present = assignment.present();
        for (Partition partition : found) {
            PartitionRange range = owned.get(partition.id());
            if (range == null) {
                long start = ledger.begin(partition.split(), partition.earliest());
                poller.add(new PartitionRange(partition.id(), partition.split(), start, Long.MAX_VALUE));
            } else if (!range.split().equals(partition.split())) {
                throw new Deleted(
                        "topic " + partition.id().topic()
                                + " was deleted and created again while it was being read; what was unread of the old one is lost. To go on, open the loader again with allowDataLoss()");
            } else if (!present.contains(partition.id())) {
                poller.add(range);
            }
            ends.put(partition.id(), partition.latest());
        }
        partitions = found.isEmpty() ? partitions : found;
        searchedAt = System.nanoTime();
    }

    private static final class Deleted extends SourceException {
        Deleted(String message) {
            super(message);
        }
    }
}
