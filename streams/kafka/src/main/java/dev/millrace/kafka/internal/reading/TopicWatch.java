package dev.millrace.kafka.internal.reading;

import static java.util.Objects.requireNonNull;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.internal.cluster.Cluster;
import dev.millrace.kafka.internal.cluster.KafkaSettings;
import dev.millrace.kafka.internal.cluster.LogMark;
import dev.millrace.kafka.internal.cluster.Partition;
import dev.millrace.kafka.internal.cluster.PartitionRange;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.ledger.SourceLedger;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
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

    private static final int LOOKS_UNTIL_STUCK = 5;

    private final KafkaSettings settings;
    private final Cluster cluster;
    private final Ends ends;
    private final Map<String, Integer> looksMissing = new ConcurrentHashMap<>();
    private final Map<TopicPartition, Partition> partitions = Collections.synchronizedMap(new LinkedHashMap<>());

    private volatile long searchedAt = System.nanoTime();
    private volatile boolean unreachable;
    private volatile Set<TopicPartition> offline = Set.of();
    private int looksStarved;
    private int looksUntilReconnecting = LOOKS_UNTIL_STUCK;

    TopicWatch(KafkaSettings settings, Cluster cluster, List<Partition> atOpening) {
        this.settings = settings;
        this.cluster = cluster;
        ends = new Ends(settings, cluster);
        atOpening.forEach(this::remember);
    }

    /** Returns the partitions that an epoch starts with. */
    List<Partition> partitions() {
        return List.copyOf(partitions.values());
    }

    long lag(Assignment assignment) {
        return assignment.lag(ends::written);
    }

    long readableEnd(TopicPartition id) {
        return ends.readable(id);
    }

    /** Returns where a partition starts if it has no commit, unless it is newer than the run. */
    OptionalLong startOf(TopicPartition id) {
        Partition partition = partitions.get(id);
        return partition == null ? OptionalLong.empty() : OptionalLong.of(partition.start());
    }

    /** Says why no records come, if none do. */
    String waitingFor() {
        Set<TopicPartition> leaderless = offline;
        if (!leaderless.isEmpty()) {
            return settings + ", where " + Cluster.withoutLeader(leaderless);
        }
        return unreachable
                ? settings + ", which does not answer"
                : ends.openTransaction().orElse("records of " + settings);
    }

    boolean isSearchDue() {
        return System.nanoTime() - searchedAt > BETWEEN_SEARCHES.toNanos();
    }

    /** Kafka fetches by a topic's name, so an epoch must not start on another topic of that name. */
    void checkNotRecreated(Consumer<TopicPartition> stopCommits) {
        try {
            checkSame(knownSplits(), cluster.topicIds(), stopCommits);
        } catch (Cluster.Unreachable e) {
            LOG.debug("The next look will check {}", settings, e);
        }
    }

    /** Asks the brokers once, and changes what the poller reads to match. */
    void look(Poller poller, Assignment assignment, SourceLedger ledger) {
        try {
            Map<String, String> ids = cluster.topicIds();
            if (settings.joinsGroup()) {
                checkSame(knownSplits(), ids, assignment::suspend);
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
                search(ids, poller, assignment, ledger);
            }
            List<PartitionRange> served = assignment.ranges().stream()
                    .filter(range -> ids.containsKey(range.id().topic()) && !offline.contains(range.id()))
                    .toList();
            if (!settings.untilEnd()) {
                ends.update(served);
            }
            checkNotStuck(poller, served);
            unreachable = false;
        } catch (Deleted e) {
            throw e;
        } catch (SourceException e) {
            unreachable = true;
            looksStarved = 0;
            LOG.debug("Cannot look at {}", settings, e);
        }
    }

    private void search(Map<String, String> ids, Poller poller, Assignment assignment, SourceLedger ledger) {
        Map<TopicPartition, Cluster.Listed> listed = cluster.list(
                cluster.topicNames().stream().filter(ids::containsKey).toList());
        offline = listed.keySet().stream()
                .filter(id -> !requireNonNull(listed.get(id)).hasLeader())
                .collect(Collectors.toSet());
        if (!settings.untilEnd()
                && !settings.joinsGroup()
                && offline.isEmpty()
                && !assignment.present().containsAll(listed.keySet())) {
            adopt(cluster.partitions(), poller, assignment, ledger);
        }
        searchedAt = System.nanoTime();
    }

    /** A consumer that has seen a leader epoch ignores brokers with an earlier one, as those from a backup have, and waits for ever. */
    private void checkNotStuck(Poller poller, List<PartitionRange> served) {
        Set<TopicPartition> starved = poller.starved();
        List<PartitionRange> stuck =
                served.stream().filter(range -> starved.contains(range.id())).toList();
        looksStarved = stuck.isEmpty() ? 0 : looksStarved + 1;
        if (looksStarved < looksUntilReconnecting) {
            return;
        }
        Map<TopicPartition, Long> now = cluster.offsets(
                stuck.stream().map(PartitionRange::id).collect(Collectors.toSet()), OffsetSpec.latest());
        for (PartitionRange range : stuck) {
            if (settings.untilEnd() && now.getOrDefault(range.id(), Long.MAX_VALUE) < range.end()) {
                throw new Deleted(
                        "%s: the log diverged. It ended at offset %d when the run was opened, and now ends at %d. To go on, open the loader again"
                                .formatted(Partition.nameOf(range.id()), range.end(), now.get(range.id())));
            }
        }
        LOG.warn(
                "The brokers answer, and {} still gives no records; connecting anew",
                Partition.nameOf(stuck.get(0).id()));
        looksStarved = 0;
        looksUntilReconnecting = Math.min(2 * looksUntilReconnecting, 600); // The network may just be slow.
        poller.reconnect();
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
        checkSame(
                ranges.stream().collect(Collectors.toMap(PartitionRange::id, PartitionRange::split)),
                ids,
                assignment::suspend);
        for (PartitionRange range : ranges) {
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

    private Map<TopicPartition, TrackedSplit> knownSplits() {
        return partitions().stream().collect(Collectors.toMap(Partition::id, Partition::split));
    }

    /** An offset of the old topic must never be committed for the new one. */
    private void checkSame(
            Map<TopicPartition, TrackedSplit> splits, Map<String, String> ids, Consumer<TopicPartition> stopCommits) {
        List<TopicPartition> replaced = splits.entrySet().stream()
                .filter(split -> ids.containsKey(split.getKey().topic())
                        && !Partition.splitOf(
                                        split.getKey(),
                                        requireNonNull(ids.get(split.getKey().topic())),
                                        split.getValue().number())
                                .equals(split.getValue()))
                .map(Map.Entry::getKey)
                .toList();
        if (!replaced.isEmpty()) {
            replaced.forEach(stopCommits);
            throw new Deleted("topic " + replaced.get(0).topic()
                    + " was deleted and created again while it was being read; anything unread of the old one is lost. To go on, open the loader again"
                    + (settings.allowDataLoss() || settings.joinsGroup() ? "" : " with allowDataLoss()"));
        }
    }

    private void leave(PartitionRange range, Assignment assignment) {
        long end = ends.readable(range.id());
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

    private void adopt(List<Partition> found, Poller poller, Assignment assignment, SourceLedger ledger) {
        Map<TopicPartition, TrackedSplit> owned =
                assignment.ranges().stream().collect(Collectors.toMap(PartitionRange::id, PartitionRange::split));
        for (Partition partition : found) {
            if (!owned.containsKey(partition.id())) {
                // An earlier topic of this name has been left, and a restart must not take it for lost.
                ledger.splits().stream()
                        .filter(split -> !split.equals(partition.split())
                                && Partition.idOf(split).equals(Optional.of(partition.id())))
                        .forEach(ledger::forget);
                long start = ledger.begin(partition.split(), partition.earliest());
                poller.add(new PartitionRange(
                        partition.id(),
                        ledger.current(partition.split()),
                        start,
                        Long.MAX_VALUE,
                        LogMark.parse(ledger.markOf(partition.split()).orElse(null))));
            }
            if (owned.getOrDefault(partition.id(), partition.split()).equals(partition.split())) {
                remember(partition);
            }
        }
    }

    private void remember(Partition partition) {
        partitions.put(partition.id(), partition);
        ends.put(partition);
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
