package dev.millrace.kafka.internal.cluster;

import dev.millrace.kafka.StartAt;
import dev.millrace.streams.SourceException;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;
import org.jspecify.annotations.Nullable;

/** What a source was built with, and the client properties that follow from it. */
public record KafkaSettings(
        String bootstrap,
        Topics topics,
        @Nullable String group,
        boolean joinsGroup,
        StartAt start,
        boolean untilEnd,
        boolean allowDataLoss,
        Map<String, Object> properties) {

    /** Kafka's own defaults for the first three lose or skip records silently. */
    private static final Map<String, Object> FORCED = Map.of(
            ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG,
            false,
            ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG,
            false,
            ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
            "none",
            ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG,
            ByteArrayDeserializer.class,
            // A view of the fetched bytes, where a byte array would be one more copy of each record.
            ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG,
            ByteBufferDeserializer.class);

    private static final Map<String, Object> DEFAULTS = Map.of(
            ConsumerConfig.ISOLATION_LEVEL_CONFIG,
            "read_committed",
            ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
            16 << 20,
            ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
            100,
            ConsumerConfig.RECEIVE_BUFFER_CONFIG,
            -1,
            ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG,
            false);

    private static final int RECORDS_IN_POLL = 4096;
    /** Merging holds a fetch of every partition, so they share these. */
    private static final int RECORDS_HELD = 1 << 16;

    private static final int BYTES_HELD = 32 << 20;

    public static void checkProperty(String name) {
        if (name.equals(ConsumerConfig.GROUP_ID_CONFIG)) {
            throw new IllegalArgumentException(
                    "Set the group id with commitAs or joinGroup, not with the property group.id");
        }
        if (FORCED.containsKey(name) || name.equals(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG)) {
            throw new IllegalArgumentException("The property " + name + " is set by Millrace and cannot be changed");
        }
    }

    /** Returns these settings for reading given offsets again, which must leave the group as it is. */
    public KafkaSettings forReplay() {
        return new KafkaSettings(bootstrap, topics, null, false, start, true, false, properties);
    }

    /** Returns the most records that are decoded in one task. */
    public int recordsInPoll() {
        return Integer.parseInt(properties
                .getOrDefault(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, RECORDS_IN_POLL)
                .toString()
                .strip());
    }

    /** Returns the most records that the consumer gives at once. */
    public int recordsInFetch(int partitions) {
        return Math.min(recordsInPoll(), Math.max(256, RECORDS_HELD / Math.max(1, partitions)));
    }

    /** Returns one partition's share of the bytes that are held. */
    public static int bytesInFetch(int partitions) {
        return Math.min(
                ConsumerConfig.DEFAULT_MAX_PARTITION_FETCH_BYTES,
                Math.max(64 << 10, BYTES_HELD / Math.max(1, partitions)));
    }

    public Map<String, Object> consumerConfig(int partitions) {
        Map<String, Object> config = new HashMap<>(DEFAULTS);
        config.put(ConsumerConfig.MAX_PARTITION_FETCH_BYTES_CONFIG, bytesInFetch(partitions));
        if (joinsGroup
                && !"consumer".equalsIgnoreCase(String.valueOf(properties.get(ConsumerConfig.GROUP_PROTOCOL_CONFIG)))) {
            // The default assignor takes every partition from every member at each change.
            config.put(ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG, CooperativeStickyAssignor.class.getName());
            config.put(ConsumerConfig.METADATA_MAX_AGE_CONFIG, 5000);
        }
        config.putAll(properties);
        config.putAll(FORCED);
        config.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, recordsInFetch(partitions));
        config.put(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, bootstrap);
        if (group != null) {
            config.put(ConsumerConfig.GROUP_ID_CONFIG, group);
        }
        return config;
    }

    Map<String, Object> adminConfig() {
        Map<String, Object> config = consumerConfig(1);
        config.keySet()
                .removeIf(name -> ConsumerConfig.configNames().contains(name)
                        && !AdminClientConfig.configNames().contains(name));
        // Each call has a limit of its own, and this client would refuse a short one that a consumer accepts.
        config.remove(AdminClientConfig.DEFAULT_API_TIMEOUT_MS_CONFIG);
        return config;
    }

    boolean readsCommitted() {
        return "read_committed".equals(consumerConfig(1).get(ConsumerConfig.ISOLATION_LEVEL_CONFIG));
    }

    public SourceException failure(String doing, Throwable cause) {
        return Secrets.failure(doing + " " + this, cause, properties);
    }

    /** Leaves out the properties, which may hold secrets. */
    @Override
    public String toString() {
        return topics + " at " + bootstrap;
    }
}
