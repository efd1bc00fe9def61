package dev.millrace.kafka;

import dev.millrace.kafka.internal.cluster.Secrets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A producer for one topic that waits for every replica, and whose errors hold no secret. */
final class Sender implements AutoCloseable {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

    final String topic;
    private final String description;
    private final Map<String, Object> config =
            new HashMap<>(Map.of(ProducerConfig.MAX_BLOCK_MS_CONFIG, 10_000, ProducerConfig.LINGER_MS_CONFIG, 0));
    private final KafkaProducer<byte[], byte[]> producer;

    Sender(String bootstrap, String topic, String description, Map<String, ?> properties) {
        this.topic = topic;
        this.description = description;
        config.putAll(properties);
        config.put(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG, bootstrap);
        config.put(ProducerConfig.ACKS_CONFIG, "all");
        try {
            producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
        } catch (KafkaException e) {
            throw Secrets.failure("Cannot open " + description, e, config);
        }
    }

    /** Returns once the broker has stored them. */
    void send(List<ProducerRecord<byte[], byte[]>> records) throws ExecutionException, InterruptedException {
        List<Future<RecordMetadata>> sent = new ArrayList<>();
        for (ProducerRecord<byte[], byte[]> record : records) {
            Future<RecordMetadata> result = producer.send(record);
            if (result.isDone()) {
                result.get(); // Without a broker, every one would wait its ten seconds.
            }
            sent.add(result);
        }
        for (Future<RecordMetadata> result : sent) {
            result.get();
        }
    }

    RuntimeException failure(Exception cause) {
        return Secrets.failure("Cannot send to " + description, cause, config);
    }

    @Override
    public void close() {
        producer.close(CLOSE_TIMEOUT);
    }
}
