package dev.millrace.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import dev.millrace.rows.Row;
import dev.millrace.rows.Tensor;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.TemporalAccessor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/**
 * Sends bad records to a topic, for {@code BadRecords.handle}. A Kafka record that cannot be decoded keeps its key, value and headers. A row that fails later is sent as the failing step got it: bytes and text as they are, and anything else as JSON. The headers {@code millrace.origin} and {@code millrace.cause} are added. Close it after the run.
 */
public final class DeadLetters implements BadRecords.Handler, AutoCloseable {
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);
    private static final int LONGEST_CAUSE = 4000;
    private static final ObjectMapper JSON = new ObjectMapper()
            .registerModule(new SimpleModule()
                    .addSerializer(TemporalAccessor.class, ToStringSerializer.instance)
                    .addSerializer(Tensor.class, as(Tensor::toNested))
                    .addSerializer(Row.class, as(Row::toMap)));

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
        if (Partition.idOf(bad.origin().split())
                .filter(id -> id.topic().equals(topic))
                .isPresent()) {
            throw new SourceException("The source reads the dead-letter topic " + topic
                    + ", so a letter would come back for ever; leave it out of the source");
        }
        ProducerRecord<byte[], byte[]> letter = bad.record() instanceof ConsumerRecord<?, ?> record
                ? new ProducerRecord<>(
                        topic,
                        null,
                        (byte[]) record.key(),
                        (byte[]) record.value(),
                        List.of(record.headers().toArray()))
                : new ProducerRecord<>(topic, bytesOf(bad.record()));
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

    private static byte[] bytesOf(@Nullable Object row) {
        if (row instanceof byte[] bytes) {
            return bytes;
        }
        try {
            return row == null || row instanceof CharSequence
                    ? Objects.toString(row, "").getBytes(UTF_8)
                    : JSON.writeValueAsBytes(row);
        } catch (JsonProcessingException e) {
            return String.valueOf(row).getBytes(UTF_8); // An object of the user's that shows nothing else.
        }
    }

    private static <T> JsonSerializer<T> as(Function<T, Object> plain) {
        return new JsonSerializer<>() {
            @Override
            public void serialize(T value, JsonGenerator out, SerializerProvider provider) throws IOException {
                provider.defaultSerializeValue(plain.apply(value), out);
            }
        };
    }

    @Override
    public void close() {
        producer.close(CLOSE_TIMEOUT);
    }
}
