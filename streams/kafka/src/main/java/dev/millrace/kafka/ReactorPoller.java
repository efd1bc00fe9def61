package dev.millrace.kafka;

import static java.util.Objects.requireNonNull;

import dev.millrace.streams.SourceException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.kafka.receiver.KafkaReceiver;
import reactor.kafka.receiver.ReceiverOptions;
import reactor.kafka.receiver.ReceiverRecord;
import reactor.kafka.receiver.internals.ConsumerFactory;

/**
 * Polls through Reactor Kafka. Its acknowledgements are never used: they commit whatever was acknowledged last, which
 * loses records behind a shuffle.
 */
final class ReactorPoller implements Poller {
    /** Enough that the consumer is not paused and woken for each poll. */
    private static final int POLLS_AHEAD = 3;

    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(1);

    private final KafkaSettings settings;
    private final PollingConsumer consumer;
    private final KafkaReceiver<byte[], ByteBuffer> receiver;
    private final Subscriber subscriber = new Subscriber();
    private final Queue<ConsumerRecords<byte[], ByteBuffer>> polls = new ConcurrentLinkedQueue<>();
    private final AtomicReference<@Nullable RuntimeException> failure = new AtomicReference<>();
    private final AtomicLong aborts = new AtomicLong();
    private volatile Runnable wakeUp = () -> {};

    ReactorPoller(KafkaSettings settings, List<PartitionRange> ranges) {
        this.settings = settings;
        Map<TopicPartition, Long> starts =
                ranges.stream().collect(Collectors.toMap(PartitionRange::partition, PartitionRange::start));
        ReceiverOptions<byte[], ByteBuffer> options = ReceiverOptions.<byte[], ByteBuffer>create(
                        settings.consumerConfig())
                .assignment(starts.keySet())
                // It only seeks: a blocking call here can be woken, and the seek would then be lost in silence.
                .addAssignListener(partitions -> partitions.forEach(
                        partition -> partition.seek(requireNonNull(starts.get(partition.topicPartition())))))
                .commitInterval(Duration.ZERO)
                .maxDelayRebalance(Duration.ZERO)
                .closeTimeout(Duration.ZERO);
        consumer = new PollingConsumer(settings, this::add, this::fail);
        receiver = KafkaReceiver.create(
                new ConsumerFactory() {
                    @Override
                    @SuppressWarnings("unchecked") // Called once, with the options above.
                    public <K, V> KafkaConsumer<K, V> createConsumer(ReceiverOptions<K, V> unused) {
                        return (KafkaConsumer<K, V>) consumer;
                    }
                },
                options);
        receiver.receiveBatch(1).subscribe(subscriber);
    }

    @Override
    public @Nullable ConsumerRecords<byte[], ByteBuffer> next() {
        RuntimeException failed = failure.get();
        ConsumerRecords<byte[], ByteBuffer> records = polls.poll();
        if (records == null && failed != null) {
            throw failed;
        }
        if (records != null && !records.isEmpty()) {
            subscriber.request(1); // Reactor Kafka counts only polls that have records.
        }
        return records;
    }

    @Override
    public void onNews(Runnable newWakeUp) {
        wakeUp = newWakeUp;
    }

    @Override
    public void fail(RuntimeException cause) {
        failure.compareAndSet(null, cause);
        wakeUp.run();
    }

    private void add(ConsumerRecords<byte[], ByteBuffer> records) {
        polls.add(records);
        wakeUp.run();
    }

    @Override
    public void commit(Map<TopicPartition, Long> offsets, Duration timeout) {
        Map<TopicPartition, OffsetAndMetadata> commit = new HashMap<>();
        offsets.forEach((partition, offset) -> commit.put(partition, new OffsetAndMetadata(offset)));
        long deadline = System.nanoTime() + timeout.toNanos();
        long abortsBefore = aborts.get();
        // This runs on the poll thread. Its proxy refuses commitSync, so the real consumer is called.
        CompletableFuture<Boolean> done = receiver.doOnConsumer(proxy -> {
                    while (aborts.get() == abortsBefore) {
                        try {
                            consumer.commitSync(commit, Duration.ofNanos(Math.max(0, deadline - System.nanoTime())));
                            return true;
                        } catch (WakeupException e) {
                            // Demand that arrives while partitions are paused wakes the consumer. Try again.
                        }
                    }
                    throw new CancellationException();
                })
                .toFuture();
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

    @Override
    public void abortCommit() {
        aborts.incrementAndGet();
        consumer.wakeup();
    }

    @Override
    public void close() {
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
            fail(new SourceException("Reading " + settings + " failed: " + cause, cause));
        }
    }
}
