package dev.millrace.kafka.internal.reading;

import dev.millrace.internal.Threads;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.StartAt;
import dev.millrace.kafka.internal.cluster.KafkaSettings;
import dev.millrace.streams.SourceException;
import java.time.Duration;
import java.util.concurrent.CancellationException;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What an epoch does beside reading, on threads of its own: it commits, and has the topics watched. */
final class Housekeeper implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);
    private static final Duration INTERVAL = Duration.ofSeconds(1);

    /** Soon, since until a start at "now" is committed, a restart would choose a later one. */
    private static final Duration FIRST_COMMIT = Duration.ofMillis(100);

    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    /** Short enough that a run closes within five seconds when the broker is down. */
    private static final Duration LAST_TIMEOUT = Duration.ofSeconds(3);

    private final KafkaSettings settings;
    private final Poller poller;
    private final Threads committing = new Threads("kafka");
    private final Threads watching = new Threads("kafka");

    Housekeeper(KafkaSettings settings, Poller poller, Runnable look, boolean lookAtOnce) {
        this.settings = settings;
        this.poller = poller;
        if (settings.group() != null) {
            repeat(committing, this::commit, settings.start().equals(StartAt.earliest()) ? INTERVAL : FIRST_COMMIT);
        }
        repeat(watching, look, lookAtOnce ? Duration.ZERO : INTERVAL);
    }

    private void repeat(Threads threads, Runnable task, Duration firstWait) {
        threads.newThread(() -> {
                    try {
                        for (Duration wait = firstWait; ; wait = INTERVAL) {
                            Thread.sleep(wait.toMillis());
                            task.run();
                        }
                    } catch (InterruptedException | CancellationException e) {
                        LOG.trace("Closing", e);
                    } catch (RuntimeException | Error e) {
                        poller.fail(e);
                    }
                })
                .start();
    }

    private void commit() {
        try {
            commit(TIMEOUT);
        } catch (CancellationException e) {
            LOG.trace("Given up for the last commit, or for a new consumer", e);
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

    @Override
    public void close() {
        committing.close();
        // The watch goes on meanwhile, since only it can free the last commit from a topic that was just deleted.
        try (watching) {
            if (settings.group() != null) {
                poller.abortCommit();
                commit(LAST_TIMEOUT);
            }
        } catch (RuntimeException e) {
            throw notCommitted(e);
        }
    }

    private SourceException notCommitted(RuntimeException cause) {
        return settings.failure(
                "The next run may read records again, because " + settings.group() + " cannot commit", cause);
    }
}
