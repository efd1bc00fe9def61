package dev.millrace.kafka.internal.cluster;

import static java.util.Objects.requireNonNull;

import dev.millrace.kafka.KafkaSource;
import dev.millrace.rows.OffsetRange;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.admin.TopicListing;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks the brokers about topics and offsets. A polling consumer would wait for a missing broker or topic in silence. */
public final class Cluster implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    /** A new loop waits for this, also while the brokers are down. */
    private static final int GLANCE_MILLIS = 2000;

    private final KafkaSettings settings;
    private final Topology topology;
    private final Admin admin;

    /** The brokers did not answer in time. */
    public static final class Unreachable extends SourceException {
        Unreachable(String message) {
            super(message);
        }
    }

    public Cluster(KafkaSettings settings, Topology topology) {
        this.settings = settings;
        this.topology = settings.joinsGroup() ? Topology.SINGLE : topology;
        try {
            admin = Admin.create(settings.adminConfig());
        } catch (KafkaException e) {
            throw settings.failure("Cannot open", e);
        }
    }

    /** One of this rank's partitions, as the cluster's metadata has it. */
    public record Listed(TrackedSplit split, boolean hasLeader) {}

    /** Returns this rank's partitions in these topics, with one request for all. */
    public Map<TopicPartition, Listed> list(List<String> topics) {
        var descriptions = admin.describeTopics(topics).topicNameValues();
        Map<TopicPartition, Listed> all = new LinkedHashMap<>();
        for (String topic : topics) {
            TopicDescription description = await(requireNonNull(descriptions.get(topic)), topic);
            for (TopicPartitionInfo partition : description.partitions()) {
                TopicPartition id = new TopicPartition(topic, partition.partition());
                TrackedSplit split = Partition.splitOf(
                        id, description.topicId().toString(), settings.topics().firstRank(topic) + id.partition());
                all.put(
                        id,
                        new Listed(
                                split,
                                partition.leader() != null
                                        && !partition.leader().isEmpty()));
            }
        }
        if (!all.keySet().containsAll(settings.start().offsets().keySet())) {
            throw new SourceException("startAt names "
                    + settings.start().offsets().keySet() + ", and " + settings + " has " + all.keySet());
        }
        all.values().removeIf(listed -> listed.split.owner(0, topology.worldSize()) != topology.rank());
        return all;
    }

    /** Returns this rank's partitions. */
    public List<Partition> partitions() {
        Map<TopicPartition, Listed> listed = list(topicNames());
        try {
            return locate(listed);
        } catch (Unreachable e) {
            List<TopicPartition> offline = listed.keySet().stream()
                    .filter(id -> !requireNonNull(listed.get(id)).hasLeader)
                    .toList();
            throw offline.isEmpty()
                    ? e
                    : new Unreachable("Cannot open %s: %s. Bring a broker with one of its replicas back"
                            .formatted(settings, withoutLeader(offline)));
        }
    }

    /** Leaves out partitions that have no such record. */
    public List<OffsetRange> between(Instant from, Instant to) {
        Map<TopicPartition, Listed> listed = list(topicNames());
        Map<TopicPartition, Long> ends = offsets(listed.keySet(), OffsetSpec.latest());
        Map<TopicPartition, Long> firsts =
                offsets(listed.keySet(), OffsetSpec.forTimestamp(Math.max(0, from.toEpochMilli())));
        Map<TopicPartition, Long> afters =
                offsets(listed.keySet(), OffsetSpec.forTimestamp(Math.max(0, to.toEpochMilli())));
        List<OffsetRange> ranges = new ArrayList<>();
        listed.forEach((id, partition) -> {
            // A time after the last record has no offset.
            long first = requireNonNull(firsts.get(id));
            long after = requireNonNull(afters.get(id)) < 0 ? requireNonNull(ends.get(id)) : afters.get(id);
            if (first >= 0 && first < after) {
                ranges.add(new OffsetRange(partition.split.name(), first, after));
            }
        });
        return ranges;
    }

    public static String withoutLeader(Collection<TopicPartition> offline) {
        return Partition.nameOf(offline.iterator().next()) + " is offline, with no leader"
                + (offline.size() > 1 ? ", and so are " + (offline.size() - 1) + " more" : "");
    }

    private List<Partition> locate(Map<TopicPartition, Listed> listed) {
        Set<TopicPartition> ids = listed.keySet();
        String group = settings.group();
        Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>(
                group == null
                        ? Map.of()
                        : await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata(), null));
        commits.values().removeIf(Objects::isNull);
        // Once this rank has commits, a partition without one is new, and all of it is unread.
        boolean begun = ids.stream().anyMatch(commits::containsKey);
        Map<TopicPartition, Long> earliest = offsets(ids, OffsetSpec.earliest());
        Map<TopicPartition, Long> latest = readableEnds(ids);
        Map<TopicPartition, Long> written = offsets(ids, OffsetSpec.latest());
        OffsetSpec spec = settings.start().spec();
        Map<TopicPartition, Long> starts = new HashMap<>(
                spec instanceof OffsetSpec.EarliestSpec
                        ? earliest
                        : spec instanceof OffsetSpec.LatestSpec ? latest : offsets(ids, spec));
        starts.putAll(settings.start().offsets());

        List<Partition> partitions = new ArrayList<>();
        listed.forEach((id, partition) -> {
            long first = requireNonNull(earliest.get(id));
            long end = requireNonNull(written.get(id));
            OffsetAndMetadata commit = commits.get(id);
            // A time after the last record has no offset.
            long chosen = requireNonNull(starts.get(id)) < 0 ? end : starts.get(id);
            partitions.add(new Partition(
                    id,
                    partition.split,
                    first,
                    requireNonNull(latest.get(id)),
                    end,
                    chosen,
                    commit != null ? commit.offset() : begun ? first : chosen,
                    commit != null,
                    LogMark.in(commit)));
        });
        return partitions;
    }

    /** Counts the records of open transactions too. */
    public Map<TopicPartition, Long> offsets(Set<TopicPartition> partitions, OffsetSpec spec) {
        return offsets(partitions, spec, IsolationLevel.READ_UNCOMMITTED, ListOffsetsResultInfo::offset);
    }

    /** Returns how far the consumer can read. */
    public Map<TopicPartition, Long> readableEnds(Set<TopicPartition> partitions) {
        return offsets(
                partitions,
                OffsetSpec.latest(),
                settings.readsCommitted() ? IsolationLevel.READ_COMMITTED : IsolationLevel.READ_UNCOMMITTED,
                ListOffsetsResultInfo::offset);
    }

    /** Returns -1 if the broker has none. */
    public int leaderEpoch(TopicPartition id) {
        return requireNonNull(offsets(
                        Set.of(id),
                        OffsetSpec.latest(),
                        IsolationLevel.READ_UNCOMMITTED,
                        found -> found.leaderEpoch().orElse(-1))
                .get(id));
    }

    private <V> Map<TopicPartition, V> offsets(
            Set<TopicPartition> partitions,
            OffsetSpec spec,
            IsolationLevel isolation,
            Function<ListOffsetsResultInfo, V> part) {
        var options = new ListOffsetsOptions(isolation).timeoutMs((int) TIMEOUT.toMillis());
        Map<TopicPartition, V> offsets = new HashMap<>();
        await(
                        admin.listOffsets(partitions.stream().collect(Collectors.toMap(id -> id, id -> spec)), options)
                                .all(),
                        null)
                .forEach((id, found) -> offsets.put(id, part.apply(found)));
        return offsets;
    }

    /** Commits where a group starts, before any member has a partition. A group that has members refuses, and they have done it. */
    public void commitStarts(List<Partition> partitions) {
        Map<TopicPartition, OffsetAndMetadata> starts = partitions.stream()
                .filter(partition -> !partition.committed())
                .collect(Collectors.toMap(Partition::id, partition -> new OffsetAndMetadata(partition.start())));
        try {
            if (!starts.isEmpty()) {
                await(admin.alterConsumerGroupOffsets(settings.group(), starts).all(), null);
            }
        } catch (SourceException e) {
            LOG.debug("The members will commit the start of {}", settings, e);
        }
    }

    /**
     * Whether records leave the topic only when a later one has their key, so that a gap at its start is no loss. A consumer's
     * usual rights are not enough to know.
     */
    public Optional<Boolean> isOnlyCompacted(String topic) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        var policy = requireNonNull(
                        admin.describeConfigs(List.of(resource)).values().get(resource))
                .toCompletionStage()
                .toCompletableFuture()
                .thenApply(config -> Optional.ofNullable(config.get("cleanup.policy")))
                .exceptionallyCompose(failure -> failure.getCause() instanceof AuthorizationException
                        ? CompletableFuture.completedFuture(Optional.empty())
                        : CompletableFuture.failedFuture(failure));
        return await(policy, topic).map(entry -> "compact".equals(entry.value()));
    }

    /** Returns the id of every topic, by name. */
    public Map<String, String> topicIds() {
        var options = new ListTopicsOptions().listInternal(true).timeoutMs(GLANCE_MILLIS);
        return await(admin.listTopics(options).listings(), null).stream()
                .collect(Collectors.toMap(
                        TopicListing::name, topic -> topic.topicId().toString()));
    }

    public List<String> topicNames() {
        Pattern pattern = settings.topics().pattern();
        List<String> names = pattern == null
                ? settings.topics().names()
                : await(admin.listTopics().names(), null).stream()
                        .filter(pattern.asMatchPredicate())
                        .sorted()
                        .toList();
        if (names.isEmpty()) {
            throw new SourceException("There is no " + settings + "; check the pattern, or create one first");
        }
        return names;
    }

    private <V> V await(Future<V> answer, @Nullable String topic) {
        try {
            return answer.get(TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            throw unreachable();
        } catch (ExecutionException e) {
            if (topic != null && e.getCause() instanceof UnknownTopicOrPartitionException) {
                throw new SourceException(
                        "There is no topic " + topic + " at " + settings.bootstrap()
                                + "; check the name, or create it first",
                        e);
            }
            throw e.getCause() instanceof org.apache.kafka.common.errors.TimeoutException
                    ? unreachable()
                    : settings.failure("Cannot open", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted while waiting for Kafka");
        }
    }

    private Unreachable unreachable() {
        return new Unreachable(
                "No answer from Kafka at %s about %s within %d s; check the address, that the broker runs, and the security settings"
                        .formatted(settings.bootstrap(), settings.topics(), TIMEOUT.toSeconds()));
    }

    @Override
    public void close() {
        admin.close(Duration.ZERO);
    }
}
