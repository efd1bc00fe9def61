package dev.millrace.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.streams.BadRecord;
import dev.millrace.streams.BadRecords;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Sends bad records to a topic, for {@code BadRecords.handle}. A Kafka record keeps its key, value and headers, and any other
 * is sent as text. The headers {@code millrace.origin} and {@code millrace.cause} are added. Close it after the run.
 */
public final class DeadLetters implements BadRecords.Handler, AutoCloseable {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);
    private static final int LONGEST_CAUSE = 4000;

    private final String topic;
    private final Map<String, Object> config =
            new HashMap<>(Map.of(ProducerConfig.MAX_BLOCK_MS_CONFIG, 10_000, ProducerConfig.LINGER_MS_CONFIG, 0));
    private final KafkaProducer<byte[], byte[]> producer;

    /** {@code properties} are a producer's, such as those of TLS and SASL. */
    public DeadLetters(String bootstrap, String topic, Map<String, ?> properties) {
        this.topic = topic;
        config.putAll(properties);
        config.put(ProducerConfig.BOOTSTRAP_SERVERS_CONFIG, bootstrap);
        config.put(ProducerConfig.ACKS_CONFIG, "all");
        try {
            producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
        } catch (KafkaException e) {
            throw Secrets.failure("Cannot open the dead-letter topic " + topic, e, config);
        }
    }

    /** Returns once the broker has stored the record. */
    @Override
    public void handle(BadRecord bad) throws InterruptedException {
        ProducerRecord<byte[], byte[]> letter = bad.record() instanceof ConsumerRecord<?, ?> record
                ? new ProducerRecord<>(
                        topic,
                        null,
                        (byte[]) record.key(),
                        (byte[]) record.value(),
                        List.of(record.headers().toArray()))
                : new ProducerRecord<>(
                        topic,
                        bad.record() instanceof byte[] bytes
                                ? bytes
                                : Objects.toString(bad.record(), "").getBytes(UTF_8));
        String cause = bad.cause().problem();
        letter.headers()
                .add("millrace.origin", bad.origin().toString().getBytes(UTF_8))
                .add(
                        "millrace.cause",
                        cause.substring(0, Math.min(cause.length(), LONGEST_CAUSE))
                                .getBytes(UTF_8));
        try {
            producer.send(letter).get();
        } catch (ExecutionException | KafkaException e) {
            throw Secrets.failure("Cannot send to the dead-letter topic " + topic, e, config);
        }
    }

    @Override
    public void close() {
        producer.close(CLOSE_TIMEOUT);
    }
}
