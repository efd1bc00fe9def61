package dev.millrace.kafka;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Split;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.SourceException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicListing;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.jspecify.annotations.Nullable;

/** Asks the brokers about topics and offsets. A polling consumer would wait for a missing broker or topic in silence. */
final class Cluster implements AutoCloseable {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    /** A new loop waits for this, also while the brokers are down. */
    private static final int GLANCE_MILLIS = 2000;

    private final KafkaSettings settings;
    private final Topology topology;
    private final Admin admin;

    /** The brokers did not answer in time. */
    static final class Unreachable extends SourceException {
        Unreachable(String message) {
            super(message);
        }
    }

    Cluster(KafkaSettings settings, Topology topology) {
        this.settings = settings;
        this.topology = settings.joinsGroup() ? Topology.SINGLE : topology;
        try {
            admin = Admin.create(settings.adminConfig());
        } catch (KafkaException e) {
            throw settings.failure("Cannot open", e);
        }
    }

    /** Returns this rank's partitions. */
    List<Partition> partitions() {
        Map<TopicPartition, Split> splits = new LinkedHashMap<>();
        for (String topic : topicNames()) {
            var description = await(admin.describeTopics(List.of(topic)).allTopicNames(), topic)
                    .get(topic);
            for (int number = 0;
                    number < requireNonNull(description).partitions().size();
                    number++) {
                TopicPartition id = new TopicPartition(topic, number);
                splits.put(
                        id,
                        Partition.splitOf(
                                id,
                                description.topicId().toString(),
                                settings.topics().firstRank(topic) + number));
            }
        }
        if (!splits.keySet().containsAll(settings.start().offsets.keySet())) {
            throw new SourceException("startAt names "
                    + settings.start().offsets.keySet() + ", and " + settings + " has " + splits.keySet());
        }
        String group = settings.group();
        Map<TopicPartition, OffsetAndMetadata> commits = new HashMap<>(
                group == null
                        ? Map.of()
                        : await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata(), null));
        commits.values().removeIf(Objects::isNull);
        splits.values().removeIf(split -> split.owner(0, topology.worldSize()) != topology.rank());
        // Once this rank has commits, a partition without one is new, and all of it is unread.
        boolean begun = splits.keySet().stream().anyMatch(commits::containsKey);
        Map<TopicPartition, Long> earliest = offsets(splits.keySet(), OffsetSpec.earliest());
        Map<TopicPartition, Long> latest = offsets(splits.keySet(), OffsetSpec.latest());
        Map<TopicPartition, Long> starts = new HashMap<>(
                settings.start().spec instanceof OffsetSpec.EarliestSpec
                        ? earliest
                        : offsets(splits.keySet(), settings.start().spec));
        starts.putAll(settings.start().offsets);

        List<Partition> partitions = new ArrayList<>();
        splits.forEach((id, split) -> {
            long first = requireNonNull(earliest.get(id));
            long end = requireNonNull(latest.get(id));
            long committed = commits.containsKey(id) ? commits.get(id).offset() : -1;
            // A time after the last record has no offset.
            long chosen = requireNonNull(starts.get(id)) < 0 ? end : starts.get(id);
            partitions.add(new Partition(
                    id, split, first, end, chosen, committed >= 0 ? committed : begun ? first : chosen, committed));
        });

        return partitions;
    }

    Map<TopicPartition, Long> offsets(Set<TopicPartition> partitions, OffsetSpec spec) {
        var options = new ListOffsetsOptions(
                settings.readsCommitted() ? IsolationLevel.READ_COMMITTED : IsolationLevel.READ_UNCOMMITTED);
        Map<TopicPartition, Long> offsets = new HashMap<>();
        await(
                        admin.listOffsets(partitions.stream().collect(Collectors.toMap(id -> id, id -> spec)), options)
                                .all(),
                        null)
                .forEach((id, found) -> offsets.put(id, found.offset()));
        return offsets;
    }

    /** Whether records leave the topic only when a later one has their key, so that a gap at its start is no loss. */
    boolean isOnlyCompacted(String topic) {
        Config config = await(
                        admin.describeConfigs(List.of(new ConfigResource(ConfigResource.Type.TOPIC, topic)))
                                .all(),
                        topic)
                .values()
                .iterator()
                .next();
        return config.get("cleanup.policy") != null
                && "compact".equals(config.get("cleanup.policy").value());
    }

    /** Returns the id of every topic, by name. */
    Map<String, String> topicIds() {
        var options = new ListTopicsOptions().listInternal(true).timeoutMs(GLANCE_MILLIS);
        return await(admin.listTopics(options).listings(), null).stream()
                .collect(Collectors.toMap(
                        TopicListing::name, topic -> topic.topicId().toString()));
    }

    private List<String> topicNames() {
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
