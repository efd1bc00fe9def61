package dev.millrace.kafka;

import dev.millrace.internal.Threads;
import dev.millrace.streams.SourceException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The consumer that Reactor Kafka polls, pauses and resumes. It fills four gaps there: each record would be wrapped in
 * three objects, progress past offsets that have no data is not reported, a failed poll closes the consumer before the
 * last commit, and nothing says when closing has finished.
 */
final class PollingConsumer extends KafkaConsumer<byte[], ByteBuffer> {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);

    private final KafkaSettings settings;
    private final Map<TopicPartition, Long> starts;
    private final Consumer<ConsumerRecords<byte[], ByteBuffer>> onPoll;
    private final Consumer<RuntimeException> onFailure;
    private final AtomicReference<@Nullable Assignment> changed = new AtomicReference<>();
    private final CompletableFuture<Thread> closedBy = new CompletableFuture<>();
    private boolean failed;
    private boolean paused;
    private boolean askedForCoordinator;

    /** {@code starts} has where a group begins the partitions that it has no commit for. */
    PollingConsumer(
            KafkaSettings settings,
            Map<TopicPartition, Long> starts,
            Consumer<ConsumerRecords<byte[], ByteBuffer>> onPoll,
            Consumer<RuntimeException> onFailure) {
        super(settings.consumerConfig());
        this.settings = settings;
        this.starts = starts;
        this.onPoll = onPoll;
        this.onFailure = onFailure;
    }

    /** Takes on the assignment's present partitions before the next poll. Any thread may call it. */
    void reassignLater(Assignment wanted) {
        changed.set(wanted);
    }

    @Override
    public ConsumerRecords<byte[], ByteBuffer> poll(Duration timeout) {
        if (failed) {
            LockSupport.parkNanos(timeout.toNanos());
            return ConsumerRecords.empty();
        }
        try {
            reassign();
            if (!settings.joinsGroup() && assignment().isEmpty()) {
                LockSupport.parkNanos(timeout.toNanos());
                return ConsumerRecords.empty();
            }
            findCoordinator();
            ConsumerRecords<byte[], ByteBuffer> records = super.poll(timeout);
            if (!records.isEmpty() || !records.nextOffsets().isEmpty()) {
                onPoll.accept(records);
            }
            return records;
        } catch (WakeupException e) {
            throw e;
        } catch (NoOffsetForPartitionException e) {
            e.partitions().forEach(this::begin);
        } catch (RuntimeException e) {
            recover(e);
        }
        return ConsumerRecords.empty();
    }

    /** Starts the search now. At the first commit, it would queue behind a fetch that is waiting for records. */
    private void findCoordinator() {
        if (!askedForCoordinator && settings.group() != null && !assignment().isEmpty()) {
            askedForCoordinator = true;
            try {
                committed(assignment(), Duration.ZERO);
            } catch (org.apache.kafka.common.errors.TimeoutException e) {
                LOG.trace("The search goes on during polls", e);
            }
        }
    }

    private void reassign() {
        Assignment wanted = changed.getAndSet(null);
        if (wanted != null) {
            Set<TopicPartition> before = Set.copyOf(assignment());
            Set<TopicPartition> now = wanted.present();

            assign(now);
            wanted.ranges().stream()
                    .filter(range -> now.contains(range.id()) && !before.contains(range.id()))
                    .forEach(range -> seek(range.id(), range.start()));
            if (paused) {
                pause(now);
            }
        }
    }

    /** Reactor Kafka pauses all partitions or none, and those that come later must follow. */
    @Override
    public void pause(Collection<TopicPartition> partitions) {
        paused = true;
        super.pause(partitions);
    }

    @Override
    public void resume(Collection<TopicPartition> partitions) {
        paused = false;
        super.resume(partitions);
    }

    private void begin(TopicPartition partition) {
        Long start = starts.get(partition);
        if (start != null) {
            seek(partition, start);
        } else {
            seekToBeginning(List.of(partition));
        }
    }

    private void recover(RuntimeException failure) {
        if (!(failure instanceof OffsetOutOfRangeException range)) {
            failed = true;
            onFailure.accept(settings.failure("Cannot read", failure));
        } else if (settings.allowDataLoss()) {
            LOG.warn(
                    "{} no longer has {}; going on from the earliest record that is left",
                    settings,
                    range.offsetOutOfRangePartitions());
            seekToBeginning(range.partitions());
        } else {
            failed = true;
            onFailure.accept(new SourceException(
                    "%s does not have the offsets %s: they were deleted before they were trained, or were never written. To go on from the earliest record that is left, set allowDataLoss()"
                            .formatted(settings, range.offsetOutOfRangePartitions()),
                    failure));
        }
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
            LOG.warn("The consumer of {} is still closing", settings);
        }
    }
}
