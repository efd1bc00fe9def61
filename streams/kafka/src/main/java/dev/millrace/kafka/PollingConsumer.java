package dev.millrace.kafka;

import dev.millrace.internal.Threads;
import dev.millrace.streams.SourceException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.LoggerFactory;

/**
 * The consumer that Reactor Kafka polls. It fills three gaps there: progress past offsets that have no data is not
 * reported, a failed poll closes the consumer before the last commit, and nothing says when closing has finished.
 */
final class PollingConsumer extends KafkaConsumer<byte[], byte[]> {
    private final KafkaSettings settings;
    private final Consumer<RuntimeException> onFailure;
    private final CompletableFuture<Thread> closedBy = new CompletableFuture<>();
    private boolean failed;

    PollingConsumer(KafkaSettings settings, Consumer<RuntimeException> onFailure) {
        super(settings.consumerConfig());
        this.settings = settings;
        this.onFailure = onFailure;
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
        if (failed) {
            LockSupport.parkNanos(timeout.toNanos());
            return ConsumerRecords.empty();
        }
        try {
            return withEmptyOffsets(super.poll(timeout));
        } catch (WakeupException e) {
            throw e;
        } catch (RuntimeException e) {
            failed = true;
            onFailure.accept(explain(e));
            return ConsumerRecords.empty();
        }
    }

    /** Adds a {@link Poller#NO_DATA} record to each partition whose position has moved past its last record. */
    private static ConsumerRecords<byte[], byte[]> withEmptyOffsets(ConsumerRecords<byte[], byte[]> polled) {
        Map<TopicPartition, List<ConsumerRecord<byte[], byte[]>>> all = new LinkedHashMap<>();
        polled.nextOffsets().forEach((partition, next) -> {
            List<ConsumerRecord<byte[], byte[]>> records = polled.records(partition);
            long last = next.offset() - 1;
            if (records.isEmpty() || records.get(records.size() - 1).offset() < last) {
                records = new ArrayList<>(records);
                records.add(new ConsumerRecord<>(partition.topic(), partition.partition(), last, null, Poller.NO_DATA));
            }
            all.put(partition, records);
        });
        // An interceptor may have rebuilt the poll without its positions.
        polled.partitions().forEach(partition -> all.putIfAbsent(partition, polled.records(partition)));
        return new ConsumerRecords<>(all, polled.nextOffsets());
    }

    private SourceException explain(RuntimeException failure) {
        if (failure instanceof OffsetOutOfRangeException range) {
            return new SourceException(
                    "Cannot read %s from %s: those records were deleted, by retention or with the topic. To go on without them, reset the group's offsets or use a new id"
                            .formatted(settings, range.offsetOutOfRangePartitions()),
                    failure);
        }
        return new SourceException("Reading " + settings + " failed: " + failure, failure);
    }

    @Override
    @SuppressWarnings("deprecation") // The overload that Reactor Kafka calls.
    public void close(Duration timeout) {
        try {
            super.close(timeout);
        } finally {
            closedBy.complete(Thread.currentThread());
        }
    }

    /** Waits for the poll thread to close this consumer and end. */
    void awaitClosed(Duration timeout) {
        try {
            Threads.join(List.of(closedBy.get(timeout.toMillis(), TimeUnit.MILLISECONDS)), timeout);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        } catch (ExecutionException | TimeoutException e) {
            LoggerFactory.getLogger(KafkaSource.class).warn("The consumer of {} is still closing", settings);
        }
    }
}
