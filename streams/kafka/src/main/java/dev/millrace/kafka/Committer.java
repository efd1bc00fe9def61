package dev.millrace.kafka;

import dev.millrace.internal.Threads;
import dev.millrace.streams.Ledger;
import dev.millrace.streams.SourceException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Commits the ledger's safe offsets: once a second on a thread of its own, and a last time on closing. */
final class Committer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);
    private static final Duration INTERVAL = Duration.ofSeconds(1);
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    /** Short enough that a run closes within five seconds when the broker is down. */
    private static final Duration LAST_TIMEOUT = Duration.ofSeconds(3);

    private final KafkaSettings settings;
    private final Poller poller;
    private final List<PartitionRange> ranges;
    private final Ledger ledger;
    private final Map<TopicPartition, Long> committed;
    private final Threads threads = new Threads("commit");

    /** {@code committed} is shared by a run's epochs, so that reading a range again never moves a commit back. */
    Committer(
            KafkaSettings settings,
            Poller poller,
            List<PartitionRange> ranges,
            Ledger ledger,
            Map<TopicPartition, Long> committed) {
        this.settings = settings;
        this.poller = poller;
        this.ranges = ranges;
        this.ledger = ledger;
        this.committed = committed;
        threads.newThread(this::commitUntilInterrupted).start();
    }

    private void commitUntilInterrupted() {
        while (true) {
            try {
                Thread.sleep(INTERVAL.toMillis());
                commit(TIMEOUT);
            } catch (InterruptedException | CancellationException e) {
                return;
            } catch (RetriableException e) {
                LOG.warn("Cannot commit {} as {}, and will try again: {}", settings, settings.group(), e.getMessage());
            } catch (RuntimeException e) {
                poller.fail(failed(e));
                return;
            }
        }
    }

    private void commit(Duration timeout) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        for (PartitionRange range : ranges) {
            long safe = ledger.safeOffset(range.split());
            if (safe > committed.getOrDefault(range.partition(), 0L)) {
                offsets.put(range.partition(), safe);
            }
        }
        if (!offsets.isEmpty()) {
            poller.commit(offsets, timeout);
            committed.putAll(offsets);
        }
    }

    @Override
    public void close() {
        threads.close();
        poller.abortCommit();
        try {
            commit(LAST_TIMEOUT);
        } catch (RuntimeException e) {
            throw failed(e);
        }
    }

    private SourceException failed(RuntimeException cause) {
        return new SourceException(
                "Cannot commit %s as %s, so the next run reads the records since the last commit again: %s"
                        .formatted(settings, settings.group(), cause.getMessage()),
                cause);
    }
}
