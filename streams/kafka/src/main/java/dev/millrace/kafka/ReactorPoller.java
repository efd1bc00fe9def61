package dev.millrace.kafka;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecords;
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
    private final Assignment assignment;
    private final PollingConsumer consumer;
    private final KafkaReceiver<byte[], ByteBuffer> receiver;
    private final Subscriber subscriber = new Subscriber();
    private final Queue<Poll> polls = new ConcurrentLinkedQueue<>();
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private final AtomicLong aborts = new AtomicLong();
    private volatile Runnable wakeUp = () -> {};
    private volatile boolean closing;

    /** {@code starts} has where a group begins the partitions that it has no commit for. */
    ReactorPoller(KafkaSettings settings, Assignment assignment, Map<TopicPartition, Long> starts) {
        this.settings = settings;
        this.assignment = assignment;
        consumer = new PollingConsumer(settings, starts, this::accept, this::fail);
        receiver = KafkaReceiver.create(
                new ConsumerFactory() {
                    @Override
                    @SuppressWarnings("unchecked") // Called once, with these options.
                    public <K, V> KafkaConsumer<K, V> createConsumer(ReceiverOptions<K, V> unused) {
                        return (KafkaConsumer<K, V>) consumer;
                    }
                },
                options());
        receiver.receiveBatch(1).subscribe(subscriber);
    }

    private ReceiverOptions<byte[], ByteBuffer> options() {
        ReceiverOptions<byte[], ByteBuffer> options = ReceiverOptions.<byte[], ByteBuffer>create(
                        settings.consumerConfig())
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
        Map<TopicPartition, Long> starts =
                assignment.ranges().stream().collect(Collectors.toMap(PartitionRange::id, PartitionRange::start));
        assignment.ranges().stream()
                .filter(range -> range.start() == Long.MAX_VALUE)
                .forEach(range -> starts.remove(range.id()));
        return options.assignment(starts.keySet())
                // It only seeks: a blocking call here can be woken, and the seek would then be lost in silence.
                .addAssignListener(partitions -> partitions.forEach(
                        partition -> partition.seek(requireNonNull(starts.get(partition.topicPartition())))))
                .closeTimeout(Duration.ZERO);
    }

    @Override
    public @Nullable Poll next() {
        RuntimeException failed = failure.get();
        Poll poll = polls.poll();
        if (poll == null) {
            if (failed != null) {
                throw failed;
            }
            return null;
        }
        if (poll.hasRecords()) {
            subscriber.request(1); // Reactor Kafka counts only such polls.
        }
        return poll.keeping(assignment::isOwned);
    }

    @Override
    public boolean isFinished() {
        synchronized (assignment) {
            return assignment.isFinished() && polls.isEmpty();
        }
    }

    @Override
    public void onNews(Runnable newWakeUp) {
        wakeUp = newWakeUp;
    }

    @Override
    public void add(PartitionRange range) {
        assignment.add(range);
        consumer.reassignLater(assignment);
    }

    @Override
    public void suspend(TopicPartition id) {
        assignment.suspend(id);
        consumer.reassignLater(assignment);
        consumer.wakeup(); // A commit that is waiting for it starts again without it.
    }

    @Override
    public void fail(RuntimeException cause) {
        failure.compareAndSet(null, cause);
        wakeUp.run();
    }

    private void accept(ConsumerRecords<byte[], ByteBuffer> records) {
        synchronized (assignment) {
            polls.add(assignment.take(records));
        }
        wakeUp.run();
    }

    /** Hands over as little as possible to be trained twice. If the partitions are lost already, the commit is refused. */
    private void revoke(Collection<ReceiverPartition> partitions) {
        try {
            if (!closing) {
                commitOnPollThread(System.nanoTime() + CLOSE_TIMEOUT.toNanos(), aborts.get());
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
        Future<Boolean> done = receiver.doOnConsumer(proxy -> commitOnPollThread(deadline, abortsBefore))
                .toFuture();
        consumer.wakeup(); // Or it would wait for the poll before it to time out.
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
    private boolean commitOnPollThread(long deadline, long abortsBefore) {
        while (aborts.get() == abortsBefore) {
            try {
                Map<TopicPartition, OffsetAndMetadata> offsets = assignment.uncommitted();
                consumer.commitSync(offsets, Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
                assignment.committed(offsets);
                return true;
            } catch (WakeupException e) {
                // Demand that arrives while partitions are paused wakes the consumer. Try again.
            }
        }
        throw new CancellationException();
    }

    @Override
    public void abortCommit() {
        aborts.incrementAndGet();
        consumer.wakeup();
    }

    @Override
    public void close() {
        closing = true;
        abortCommit();
        subscriber.cancel();
        consumer.awaitClosed(CLOSE_TIMEOUT);
    }

    /** Carries demand and failures. The records come straight from the consumer. */
    private final class Subscriber extends BaseSubscriber<Flux<ReceiverRecord<byte[], ByteBuffer>>> {
        @Override
        protected void hookOnSubscribe(Subscription subscription) {
            request(POLLS_AHEAD - 1); // Reactor Kafka asks for one more of its own.
        }

        @Override
        protected void hookOnError(Throwable cause) {
            fail(settings.failure("Cannot read", cause));
        }
    }
}
