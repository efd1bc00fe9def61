package dev.millrace.kafka;

import dev.millrace.internal.Threads;
import dev.millrace.streams.SourceException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.LoggerFactory;

/**
 * The consumer that Reactor Kafka polls, pauses and resumes. It fills four gaps there: each record would be wrapped in
 * three objects, progress past offsets that have no data is not reported, a failed poll closes the consumer before the
 * last commit, and nothing says when closing has finished.
 */
final class PollingConsumer extends KafkaConsumer<byte[], ByteBuffer> {
    private final KafkaSettings settings;
    private final Consumer<ConsumerRecords<byte[], ByteBuffer>> onPoll;
    private final Consumer<RuntimeException> onFailure;
    private final CompletableFuture<Thread> closedBy = new CompletableFuture<>();
    private boolean failed;

    PollingConsumer(
            KafkaSettings settings,
            Consumer<ConsumerRecords<byte[], ByteBuffer>> onPoll,
            Consumer<RuntimeException> onFailure) {
        super(settings.consumerConfig());
        this.onPoll = onPoll;
        this.settings = settings;
        this.onFailure = onFailure;
    }

    @Override
    public ConsumerRecords<byte[], ByteBuffer> poll(Duration timeout) {
        if (failed) {
            LockSupport.parkNanos(timeout.toNanos());
            return ConsumerRecords.empty();
        }
        try {
            ConsumerRecords<byte[], ByteBuffer> records = super.poll(timeout);
            if (!records.isEmpty() || !records.nextOffsets().isEmpty()) {
                onPoll.accept(records);
            }
            return records;
        } catch (WakeupException e) {
            throw e;
        } catch (RuntimeException e) {
            failed = true;
            onFailure.accept(explain(e));
            return ConsumerRecords.empty();
        }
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
