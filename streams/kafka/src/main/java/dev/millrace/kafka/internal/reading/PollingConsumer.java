package dev.millrace.kafka.internal.reading;

import dev.millrace.internal.Threads;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.internal.cluster.Cluster;
import dev.millrace.kafka.internal.cluster.KafkaSettings;
import dev.millrace.kafka.internal.cluster.LogMark;
import dev.millrace.kafka.internal.cluster.PartitionRange;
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
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The consumer that Reactor Kafka polls, pauses and resumes. Reactor Kafka only carries demand: the records go from here through the
 * lanes to {@code onPoll}, since it would wrap each in three objects, would not report progress past offsets that have no data, and
 * would close the consumer on a failed poll, before the last commit.
 */
final class PollingConsumer extends KafkaConsumer<byte[], ByteBuffer> {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);
    private static final Duration COORDINATOR_PATIENCE = Duration.ofSeconds(2);
    /** Stands for a poll with records, which is what Reactor Kafka counts against its demand. */
    private static final ConsumerRecords<byte[], ByteBuffer> ONE_POLL = new ConsumerRecords<>(
            Map.of(new TopicPartition("", 0), List.of(new ConsumerRecord<>("", 0, 0, null, null))), Map.of());

    private final KafkaSettings settings;
    private final Assignment owned;
    private final TopicWatch watch;
    private final LogCheck check;
    private final Lanes lanes;
    private final Fetcher fetcher;
    private final int recordsInFetch;
    private final Consumer<Poll> onPoll;
    private final Consumer<Throwable> onFailure;
    private final AtomicBoolean changed = new AtomicBoolean(true);
    private final CompletableFuture<Thread> closedBy = new CompletableFuture<>();
    private volatile Set<TopicPartition> starved = Set.of();
    private volatile boolean verifying = true;
    private volatile boolean retired;
    private boolean failed;
    private boolean hasDemand = true;
    private boolean mayHaveMore;
    private boolean askedForCoordinator;

    /** {@code onPoll} also gets polls that only say that verifying has ended. */
    PollingConsumer(
            LogCheck check, Assignment owned, TopicWatch watch, Consumer<Poll> onPoll, Consumer<Throwable> onFailure) {
        super(check.settings().consumerConfig(watch.partitions().size()));
        settings = check.settings();
        this.check = check;
        this.owned = owned;
        this.watch = watch;
        this.onPoll = onPoll;
        this.onFailure = onFailure;
        recordsInFetch = settings.recordsInFetch(watch.partitions().size());
        lanes = new Lanes(
                watch::readableEnd,
                recordsInFetch,
                KafkaSettings.bytesInFetch(watch.partitions().size()),
                settings.recordsInPoll());
        fetcher = new Fetcher(this, owned, check, lanes);
    }

    /** Takes on the assignment's present partitions before the next poll. Any thread may call it. */
    void reassignLater() {
        changed.set(true);
    }

    /** Returns the partitions that should have given records for a while, and have not. Any thread may call it. */
    Set<TopicPartition> starved() {
        return starved;
    }

    /** Whether some partition has yet to show that its log is the one that was read before. Any thread may call it. */
    boolean isVerifying() {
        return verifying;
    }

    /** Makes sure that no further poll comes from this consumer. Any thread may call it. */
    void retire() {
        synchronized (owned) {
            retired = true;
        }
    }

    @Override
    public ConsumerRecords<byte[], ByteBuffer> poll(Duration timeout) {
        try {
            if (!failed && !retired) {
                return read(timeout) ? ONE_POLL : ConsumerRecords.empty();
            }
        } catch (WakeupException e) {
            throw e;
        } catch (NoOffsetForPartitionException
                | org.apache.kafka.common.errors.TimeoutException
                | Cluster.Unreachable e) {
            LOG.trace("The next poll finds where to start the partitions that the group has handed over", e);
            return ConsumerRecords.empty();
        } catch (Throwable e) { // After an Error too, or the loop would wait for ever.
            failed = true;
            onFailure.accept(e);
        }
        LockSupport.parkNanos(timeout.toNanos());
        return ConsumerRecords.empty();
    }

    /** Returns whether it has passed records on. */
    private boolean read(Duration timeout) {
        if (settings.joinsGroup()) {
            followGroup();
        } else {
            reassign();
            if (assignment().isEmpty()) {
                LockSupport.parkNanos(timeout.toNanos());
                return false;
            }
        }
        findCoordinator();
        // Not otherwise: a fetch of only idle partitions would wait at the broker, and hold up the next of the others.
        if (!hasDemand || !lanes.isReady() || mayHaveMore) {
            int records = fetcher.fetch(
                    hasDemand ? lanes.wanted() : Set.of(), hasDemand && lanes.isReady() ? Duration.ZERO : timeout);
            mayHaveMore = records == recordsInFetch && lanes.hasBurst();
            starved = lanes.starved();
        }
        Poll poll = hasDemand && !mayHaveMore && lanes.isReady() ? lanes.take() : Poll.EMPTY;
        synchronized (owned) {
            boolean wasVerifying = verifying;
            verifying = lanes.isVerifying();
            if (!retired && (!poll.pieces().isEmpty() || wasVerifying != verifying)) {
                onPoll.accept(poll);
            }
        }
        return poll.hasRecords();
    }

    /** Polls with every other partition paused. */
    ConsumerRecords<byte[], ByteBuffer> pollOnly(Set<TopicPartition> wanted, Duration timeout) {
        Set<TopicPartition> paused = paused();
        super.pause(assignment().stream()
                .filter(id -> !wanted.contains(id) && !paused.contains(id))
                .toList());
        super.resume(paused.stream().filter(wanted::contains).toList());
        try {
            return super.poll(timeout);
        } finally {
            if (settings.joinsGroup()) {
                lanes.retain(owned.present());
            }
        }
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
        if (changed.getAndSet(false)) {
            Set<TopicPartition> present = owned.present();
            List<PartitionRange> ranges = owned.ranges().stream()
                    .filter(range -> present.contains(range.id()) && range.start() < Long.MAX_VALUE)
                    .toList();
            assign(ranges.stream().map(PartitionRange::id).toList());
            lanes.retain(assignment());
            for (PartitionRange range : ranges) {
                Lane lane = lanes.get(range.id());
                if (lane == null || !lane.range.split().equals(range.split())) {
                    fetcher.begin(range);
                }
            }
        }
    }

    /** Starts each partition that the group has handed over at its commit, or else where the source does. */
    private void followGroup() {
        lanes.retain(owned.present());
        Set<TopicPartition> gained =
                assignment().stream().filter(id -> lanes.get(id) == null).collect(Collectors.toSet());
        if (!gained.isEmpty()) {
            watch.checkNotRecreated(owned::suspend);
            Map<TopicPartition, OffsetAndMetadata> commits = committed(gained, COORDINATOR_PATIENCE);
            for (TopicPartition id : gained) {
                OffsetAndMetadata commit = commits.get(id);
                long start =
                        commit != null ? commit.offset() : watch.startOf(id).orElseGet(() -> check.earliest(id));
                fetcher.begin(owned.beginSpell(id, start, LogMark.in(commit)));
            }
        }
    }

    /** Reactor Kafka pauses all partitions or none. Which are fetched is up to the lanes. */
    @Override
    public void pause(Collection<TopicPartition> partitions) {
        hasDemand = false;
        super.pause(partitions);
    }

    @Override
    public void resume(Collection<TopicPartition> partitions) {
        hasDemand = true;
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
