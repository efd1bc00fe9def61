package dev.millrace.kafka;

import dev.millrace.internal.Threads;
import dev.millrace.rows.Split;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an epoch does beside reading, on threads of its own: it commits, measures lag, and looks for new partitions. */
final class Housekeeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final int ROUNDS_BETWEEN_LOOKS = 3;
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    /** Short enough that a run closes within five seconds when the broker is down. */
    private static final Duration LAST_TIMEOUT = Duration.ofSeconds(3);

    private final KafkaSettings settings;
    private final Cluster cluster;
    private final Poller poller;
    private final Assignment assignment;
    private final Ledger ledger;
    private final Threads threads = new Threads("kafka");

    private volatile Map<TopicPartition, Long> ends;
    private volatile boolean unreachable;
    private long rounds;

    Housekeeper(
            KafkaSettings settings,
            Cluster cluster,
            Poller poller,
            Assignment assignment,
            Ledger ledger,
            List<Partition> partitions) {
        this.settings = settings;
        this.cluster = cluster;
        this.poller = poller;
        this.assignment = assignment;
        this.ledger = ledger;
        ends = partitions.stream().collect(Collectors.toMap(Partition::id, Partition::latest));
        if (settings.group() != null) {
            repeat(this::commit);
        }
        if (!settings.untilEnd()) {
            repeat(this::watch);
        }
    }

    long lag() {
        return assignment.lag(ends);
    }

    boolean isUnreachable() {
        return unreachable;
    }

    private void repeat(Runnable task) {
        threads.newThread(() -> {
                    try {
                        while (true) {
                            Thread.sleep(INTERVAL.toMillis());
                            task.run();
                        }
                    } catch (InterruptedException | CancellationException e) {
                        LOG.trace("Closing", e);
                    } catch (RuntimeException e) {
                        poller.fail(e instanceof SourceException ? e : settings.failure("Cannot read", e));
                    }
                })
                .start();
    }

    private void commit() {
        try {
            commit(TIMEOUT);
        } catch (RetriableException e) {
            LOG.warn("Cannot commit {} as {}, and will try again: {}", settings, settings.group(), e.getMessage());
        } catch (KafkaException e) {
            throw notCommitted(e);
        }
    }

    private void commit(Duration timeout) {
        try {
            poller.commit(timeout);
        } catch (RebalanceInProgressException | CommitFailedException e) {
            if (!settings.joinsGroup()) {
                throw e;
            }
            LOG.debug("The group is changing, and whoever owns the partitions next will commit", e);
        }
    }

    private void watch() {
        try {
            if (settings.joinsGroup() || ++rounds % ROUNDS_BETWEEN_LOOKS != 0) {
                ends = cluster.offsets(
                        assignment.ranges().stream().map(PartitionRange::id).collect(Collectors.toSet()),
                        OffsetSpec.latest());
            } else {
                adopt(cluster.partitions());
            }
            unreachable = false;
        } catch (Recreated e) {
            throw e;
        } catch (SourceException e) {
            // A broker that is starting knows no topics yet. If one is really gone, the consumer finds out.
            unreachable = true;
            LOG.debug("Cannot look at {}", settings, e);
        }
    }

    private void adopt(List<Partition> partitions) {
        Map<TopicPartition, Split> owned =
                assignment.ranges().stream().collect(Collectors.toMap(PartitionRange::id, PartitionRange::split));
        for (Partition partition : partitions) {
            Split split = owned.get(partition.id());
            if (split == null) {
                long start = ledger.begin(partition.split(), partition.earliest());
                poller.add(new PartitionRange(partition.id(), partition.split(), start, Long.MAX_VALUE));
            } else if (!split.equals(partition.split())) {
                throw new Recreated(
                        "topic " + partition.id().topic()
                                + " was deleted and created again while it was being read; what was unread of the old one is lost. To go on, open the loader again with allowDataLoss()");
            }
        }
        ends = partitions.stream().collect(Collectors.toMap(Partition::id, Partition::latest));
    }

    @Override
    public void close() {
        threads.close();
        if (settings.group() != null) {
            poller.abortCommit();
            try {
                commit(LAST_TIMEOUT);
            } catch (RuntimeException e) {
                throw notCommitted(e);
            }
        }
    }

    private SourceException notCommitted(RuntimeException cause) {
        return settings.failure(
                "The next run may read records again, because " + settings.group() + " cannot commit", cause);
    }

    private static final class Recreated extends SourceException {
        Recreated(String message) {
            super(message);
        }
    }
}
