package dev.millrace.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;

/** Writes text, such as predictions as JSON, to a topic. Thread-safe. */
public final class TopicWriter implements AutoCloseable {
    private final Sender sender;

    /** {@code properties} are a producer's, such as those of TLS and SASL. */
    public TopicWriter(String bootstrap, String topic, Map<String, ?> properties) {
        sender = new Sender(bootstrap, topic, "the topic " + topic, properties);
    }

    /** Sends each text as a record with no key, and returns once the broker has stored them all. */
    public void write(List<String> values) {
        try {
            sender.send(values.stream()
                    .map(value -> new ProducerRecord<byte[], byte[]>(sender.topic, value.getBytes(UTF_8)))
                    .toList());
        } catch (ExecutionException | KafkaException e) {
            throw sender.failure(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted while writing to " + sender.topic);
        }
    }

    @Override
    public void close() {
        sender.close();
    }
}
