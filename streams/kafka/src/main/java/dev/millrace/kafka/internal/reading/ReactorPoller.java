package dev.millrace.kafka.internal.reading;

import dev.millrace.internal.Threads;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.internal.cluster.KafkaSettings;
import dev.millrace.kafka.internal.cluster.PartitionRange;
import dev.millrace.streams.SourceException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.kafka.receiver.KafkaReceiver;
import reactor.kafka.receiver.ReceiverOptions;
import reactor.kafka.receiver.ReceiverPartition;
import reactor.kafka.receiver.ReceiverRecord;
import reactor.kafka.receiver.internals.ConsumerFactory;

/**
 * Polls through Reactor Kafka. Its acknowledgements are never used: they commit whatever was acknowledged last, which
 * loses records behind a shuffle.
 */
final class ReactorPoller implements Poller {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);
    /** Enough that the consumer is not paused and woken for each poll. */
    private static final int POLLS_AHEAD = 3;

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

    private final KafkaSettings settings;
    private final LogCheck check;
    private final Assignment assignment;
    private final TopicWatch watch;
    private final Queue<Waiting> polls = new ConcurrentLinkedQueue<>();
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private final AtomicLong aborts = new AtomicLong();
    private volatile Connection connection;
    private volatile Runnable wakeUp = () -> {};
    private volatile boolean closing;

    /** A poll, and the connection whose demand it has used. */
    private record Waiting(Poll poll, Connection from) {}

    ReactorPoller(LogCheck check, Assignment assignment, TopicWatch watch) {
        settings = check.settings();
        this.check = check;
        this.assignment = assignment;
        this.watch = watch;
        connection = new Connection();
        connection.start();
    }

    private ReceiverOptions<byte[], ByteBuffer> options() {
        ReceiverOptions<byte[], ByteBuffer> options = ReceiverOptions.<byte[], ByteBuffer>create(
                        settings.consumerConfig(1))
                .commitInterval(Duration.ZERO)
                .maxDelayRebalance(Duration.ZERO);
        if (settings.joinsGroup()) {
            Pattern pattern = settings.topics().pattern();
            return (pattern != null
                            ? options.subscription(pattern)
                            : options.subscription(settings.topics().names()))
                    .addRevokeListener(this::revoke)
                    .closeTimeout(CLOSE_TIMEOUT.dividedBy(2)); // Time to tell the group that this member is leaving.
        }
        // The consumer assigns and seeks for itself before its first poll.
        return options.assignment(
                        assignment.ranges().stream().map(PartitionRange::id).toList())
                .closeTimeout(Duration.ZERO);
    }

    @Override
    public @Nullable Poll next() {
        RuntimeException failed = failure.get();
        Waiting waiting = polls.poll();
        if (waiting == null) {
            if (failed != null) {
                throw failed;
            }
            return null;
        }
        if (waiting.poll.hasRecords()) {
            waiting.from.request(1); // Reactor Kafka counts only such polls.
        }
        return settings.joinsGroup() ? waiting.poll.keeping(assignment::isOwned) : waiting.poll;
    }

    @Override
    public boolean isFinished() {
        synchronized (assignment) {
            return assignment.isFinished()
                    && polls.isEmpty()
                    && failure.get() == null
                    && !connection.consumer.isVerifying();
        }
    }

    @Override
    public void onNews(Runnable newWakeUp) {
        wakeUp = newWakeUp;
    }

    @Override
    public void add(PartitionRange range) {
        assignment.add(range);
        connection.consumer.reassignLater();
    }

    @Override
    public void suspend(TopicPartition id) {
        assignment.suspend(id);
        connection.consumer.reassignLater();
        connection.consumer.wakeup(); // A commit that is waiting for it starts again without it.
    }

    @Override
    public void fail(Throwable cause) {
        failure.compareAndSet(
                null, cause instanceof SourceException known ? known : settings.failure("Cannot read", cause));
        wakeUp.run();
    }

    @Override
    public Set<TopicPartition> starved() {
        return connection.consumer.starved();
    }

    @Override
    public synchronized void reconnect() {
        if (!closing) {
            Connection old = connection;
            Connection next = new Connection();
            old.consumer.retire();
            old.close();
            if (settings.joinsGroup()) {
                assignment.revoke(assignment.present());
            }
            next.start();
            connection = next;
        }
    }

    /** Hands over as little as possible to be trained twice. If the partitions are lost already, the commit is refused. */
    private void revoke(Collection<ReceiverPartition> partitions) {
        try {
            if (!closing) {
                commitOnPollThread(connection.consumer, System.nanoTime() + CLOSE_TIMEOUT.toNanos(), aborts.get());
            }
        } catch (RuntimeException e) {
            LOG.debug("No commit on giving up {}", partitions, e);
        }
        assignment.revoke(
                partitions.stream().map(ReceiverPartition::topicPartition).toList());
    }

    @Override
    public void commit(Duration timeout) {
        if (assignment.uncommitted().isEmpty()) {
            return;
        }
        long deadline = System.nanoTime() + timeout.toNanos();
        long abortsBefore = aborts.get();
        // The proxy that this hands over refuses commitSync, so the real consumer is called.
        Connection current = connection;
        Future<Boolean> done = current.receiver
                .doOnConsumer(proxy -> commitOnPollThread(current.consumer, deadline, abortsBefore))
                .toFuture();
        current.consumer.wakeup(); // Or it would wait for the poll before it to time out.
        try {
            done.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new KafkaException(e.getCause());
        } catch (TimeoutException e) {
            throw new org.apache.kafka.common.errors.TimeoutException("no answer within " + timeout.toMillis() + " ms");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException();
        }
    }

    /** Partitions change hands only on this thread, so the offsets are of ones that this member still owns. */
    private boolean commitOnPollThread(PollingConsumer consumer, long deadline, long abortsBefore) {
        while (aborts.get() == abortsBefore) {
            try {
                Map<TopicPartition, OffsetAndMetadata> due = assignment.uncommitted();
                if (!due.isEmpty()) {
                    var offsets = assignment.commits.notBehind(due, consumer.committed(due.keySet(), until(deadline)));
                    consumer.commitSync(offsets, until(deadline));
                    assignment.commits.made(offsets);
                }
                return true;
            } catch (WakeupException e) {
                // Demand that arrives while partitions are paused wakes the consumer. Try again.
            } catch (Error e) { // Reactor Kafka would swallow it.
                throw new KafkaException(e);
            }
        }
        throw new CancellationException();
    }

    private static Duration until(long deadline) {
        return Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
    }

    @Override
    public void abortCommit() {
        aborts.incrementAndGet();
        connection.consumer.wakeup();
    }

    @Override
    public synchronized void close() {
        closing = true;
        connection.close();
    }

    /** One consumer on its poll thread. As a subscriber, it carries only demand and failures. */
    private final class Connection extends BaseSubscriber<Flux<ReceiverRecord<byte[], ByteBuffer>>> {
        final PollingConsumer consumer =
                new PollingConsumer(check, assignment, watch, this::accept, ReactorPoller.this::fail);
        final KafkaReceiver<byte[], ByteBuffer> receiver = KafkaReceiver.create(
                new ConsumerFactory() {
                    @Override
                    @SuppressWarnings("unchecked") // Called once, with these options.
                    public <K, V> KafkaConsumer<K, V> createConsumer(ReceiverOptions<K, V> unused) {
                        return (KafkaConsumer<K, V>) consumer;
                    }
                },
                options());

        /** The poll thread is a daemon only if the thread that subscribes is one, and else keeps the JVM alive. */
        void start() {
            CompletableFuture.runAsync(
                            () -> receiver.receiveBatch(1).subscribe(this),
                            task -> new Threads("kafka").newThread(task).start())
                    .join();
        }

        /** Called with the assignment's lock. */
        private void accept(Poll poll) {
            if (!poll.pieces().isEmpty()) {
                assignment.advance(poll);
                polls.add(new Waiting(poll, this));
            }
            wakeUp.run();
        }

        void close() {
            abortCommit();
            cancel();
            consumer.awaitClosed(CLOSE_TIMEOUT);
        }

        @Override
        protected void hookOnSubscribe(Subscription subscription) {
            request(POLLS_AHEAD - 1); // Reactor Kafka asks for one more of its own.
        }

        @Override
        protected void hookOnError(Throwable cause) {
            fail(cause);
        }
    }
}
