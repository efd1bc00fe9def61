package dev.millrace.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonSerializer;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import dev.millrace.kafka.internal.cluster.Partition;
import dev.millrace.rows.Row;
import dev.millrace.rows.Tensor;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.SourceException;
import java.io.IOException;
import java.time.temporal.TemporalAccessor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Sends bad records to a topic, for {@code BadRecords.handle}. A Kafka record that cannot be decoded keeps its key, value and headers. A row that fails later is sent as the failing step got it: bytes and text as they are, and anything else as JSON. The headers {@code millrace.origin} and {@code millrace.cause} are added. A letter that is too large for the topic is cut, and gets the header {@code millrace.cut}. Close it after the run.
 */
public final class DeadLetters implements BadRecords.Handler, AutoCloseable {

    private static final ObjectMapper JSON = new ObjectMapper()
            .registerModule(new SimpleModule()
                    .addSerializer(TemporalAccessor.class, ToStringSerializer.instance)
                    .addSerializer(Tensor.class, as(Tensor::toNested))
                    .addSerializer(Row.class, as(Row::toMap)));

    private final String topic;

    private final Sender sender;

    /** {@code properties} are a producer's, such as those of TLS and SASL. */
    public DeadLetters(String bootstrap, String topic, Map<String, ?> properties) {
        this.topic = topic;
        sender = new Sender(bootstrap, topic, "the dead-letter topic " + topic, properties);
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
        ProducerRecord<byte[], byte[]> whole = bad.record() instanceof ConsumerRecord<?, ?> record
                ? new ProducerRecord<>(topic, null, (byte[]) record.key(), (byte[]) record.value(), record.headers())
                : new ProducerRecord<>(topic, bytesOf(bad.record()));
        long size = sizeOf(whole);
        // Only the broker knows what the topic takes.
        for (long room = size; ; room /= 2) {
            ProducerRecord<byte[], byte[]> letter = cut(whole, room);
            if (room < size) {
                letter.headers()
                        .add("millrace.cut", ("to " + sizeOf(letter) + " of " + size + " bytes").getBytes(UTF_8));
            }
            letter.headers()
                    .add("millrace.origin", bad.origin().toString().getBytes(UTF_8))
                    .add("millrace.cause", bad.cause().problem().getBytes(UTF_8));
            try {
                sender.send(List.of(letter));
                return;
            } catch (ExecutionException | KafkaException e) {
                if (room == 0 || !(e.getCause() instanceof RecordTooLargeException)) {
                    throw sender.failure(e);
                }
            }
        }
    }

    /** Keeps the start of the key, then the headers that fit, then the start of the value. */
    private ProducerRecord<byte[], byte[]> cut(ProducerRecord<byte[], byte[]> whole, long room) {
        byte[] key = startOf(whole.key(), room);
        long left = room - lengthOf(key);
        List<Header> headers = new ArrayList<>();
        for (Header header : whole.headers()) {
            if (sizeOf(header) <= left) {
                headers.add(header);
                left -= sizeOf(header);
            }
        }
        return new ProducerRecord<>(topic, null, key, startOf(whole.value(), left), headers);
    }

    private static byte @Nullable [] startOf(byte @Nullable [] bytes, long length) {
        return bytes == null || bytes.length <= length ? bytes : Arrays.copyOf(bytes, (int) length);
    }

    private static long sizeOf(ProducerRecord<byte[], byte[]> letter) {
        return lengthOf(letter.key())
                + lengthOf(letter.value())
                + Arrays.stream(letter.headers().toArray())
                        .mapToLong(DeadLetters::sizeOf)
                        .sum();
    }

    /** With the two lengths that Kafka stores. */
    private static long sizeOf(Header header) {
        return 2 + header.key().length() + lengthOf(header.value());
    }

    private static long lengthOf(byte @Nullable [] bytes) {
        return bytes == null ? 0 : bytes.length;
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
        sender.close();
    }
}
