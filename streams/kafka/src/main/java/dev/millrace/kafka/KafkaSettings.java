package dev.millrace.kafka;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteBufferDeserializer;
import org.jspecify.annotations.Nullable;

/** What a source was built with, and the consumer properties that follow from it. */
record KafkaSettings(
        String bootstrap, String topic, @Nullable String group, boolean untilEnd, Map<String, Object> properties) {

    /** Kafka's own defaults for these lose or skip records silently. */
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
            ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
            4096,
            ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
            16 << 20,
            ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
            100,
            ConsumerConfig.RECEIVE_BUFFER_CONFIG,
            -1,
            ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG,
            false);

    static void checkProperty(String name) {
        if (name.equals(ConsumerConfig.GROUP_ID_CONFIG)) {
            throw new IllegalArgumentException("Set the group id with commitAs, not with the property group.id");
        }
        if (FORCED.containsKey(name) || name.equals(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG)) {
            throw new IllegalArgumentException("The property " + name + " is set by Millrace and cannot be changed");
        }
    }

    Map<String, Object> consumerConfig() {
        Map<String, Object> config = new HashMap<>(DEFAULTS);
        config.putAll(properties);
        config.putAll(FORCED);
        config.put(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, bootstrap);
        if (group != null) {
            config.put(ConsumerConfig.GROUP_ID_CONFIG, group);
        }
        return config;
    }

    /** Leaves out the properties, which may hold secrets. */
    @Override
    public String toString() {
        return "topic " + topic + " at " + bootstrap;
    }
}
