package dev.millrace.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.testkit.LocalBroker;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.kstream.JoinWindows;

/**
 * Clicks that arrive minutes after their impressions. Kafka Streams joins the two into a topic of labelled rows, and Millrace reads
 * that. Both input topics are keyed by the impression's id and have the same number of partitions, with at most one click for an id.
 */
public final class LateLabels {
    private static final Duration CLICK_WITHIN = Duration.ofMinutes(30);
    private static final Duration OUT_OF_ORDER_BY = Duration.ofMinutes(1);

    private static final ObjectMapper JSON = new ObjectMapper();

    private LateLabels() {}

    /** Four impressions: the second and third are clicked in time, and the fourth too late. */
    public static void main(String[] args) throws IOException {
        try (LocalBroker broker = LocalBroker.start()) {
            List.of("impressions", "late-clicks", "training").forEach(topic -> broker.createTopic(topic, 1));
            Instant start = Instant.now().minus(Duration.ofHours(2));
            ScheduledExecutorService traffic = Executors.newSingleThreadScheduledExecutor();
            try (var producer = broker.producer(Map.of());
                    KafkaStreams join = join(broker.bootstrap(), Files.createTempDirectory("join"));
                    Run run = loader(broker.bootstrap()).open()) {
                IntStream.range(0, 4).forEach(id -> send(producer, "impressions", id, start));
                send(producer, "late-clicks", 1, start.plus(Duration.ofMinutes(5)));
                send(producer, "late-clicks", 2, start.plus(Duration.ofMinutes(29)));
                send(producer, "late-clicks", 3, start.plus(Duration.ofMinutes(40)));
                producer.flush();
                join.start();
                // Only later traffic tells the join that the time for a click is over.
                var unused = traffic.scheduleAtFixedRate(
                        () -> send(producer, "impressions", 99, start.plus(Duration.ofMinutes(45))),
                        0,
                        200,
                        TimeUnit.MILLISECONDS);
                Map<Long, Long> labels = new TreeMap<>();
                for (Iterator<Batch> batches = run.iterator(); labels.size() < 4; ) {
                    for (Row row : batches.next().rows()) {
                        long id = row.getTensor("features").toLongArray()[0];
                        if (labels.put(id, row.getLong("label")) != null) {
                            throw new IllegalStateException("Impression " + id + " came twice");
                        }
                    }
                }
                System.out.println("Labels by impression: " + labels);
            } finally {
                traffic.shutdownNow();
            }
        }
    }

    record Labelled(float[] features, long label) {}

    /** Returns the join, not yet started. An impression gets the label 0 once later records show that its time for a click is over. */
    static KafkaStreams join(String broker, Path stateFolder) {
        var topology = new StreamsBuilder();
        topology.<String, String>stream("impressions")
                .leftJoin(
                        topology.<String, String>stream("late-clicks"),
                        (impression, click) -> labelled(impression, click != null),
                        JoinWindows.ofTimeDifferenceAndGrace(CLICK_WITHIN, OUT_OF_ORDER_BY)
                                .before(Duration.ZERO))
                .to("training");

        return new KafkaStreams(
                topology.build(),
                new StreamsConfig(Map.of(
                        StreamsConfig.APPLICATION_ID_CONFIG,
                        "late-labels",
                        StreamsConfig.BOOTSTRAP_SERVERS_CONFIG,
                        broker,
                        StreamsConfig.STATE_DIR_CONFIG,
                        stateFolder.toString(),
                        // Millrace reads only committed records, so a join that crashes repeats no row.
                        StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
                        StreamsConfig.EXACTLY_ONCE_V2,
                        StreamsConfig.DEFAULT_KEY_SERDE_CLASS_CONFIG,
                        Serdes.StringSerde.class,
                        StreamsConfig.DEFAULT_VALUE_SERDE_CLASS_CONFIG,
                        Serdes.StringSerde.class)));
    }

    private static String labelled(String impression, boolean clicked) {
        try {
            return JSON.readValue(impression, ObjectNode.class)
                    .put("label", clicked ? 1 : 0)
                    .toString();
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    static DataLoader loader(String broker) {
        return DataLoader.from(KafkaSource.topic(broker, "training")
                        .commitAs("late-ctr")
                        .json(Labelled.class))
                .shuffle(42)
                .batchSize(256)
                .build();
    }

    private static void send(Producer<byte[], byte[]> producer, String topic, int id, Instant time) {
        byte[] value = ("{\"features\":[" + id + "]}").getBytes(UTF_8);
        var unused =
                producer.send(new ProducerRecord<>(topic, 0, time.toEpochMilli(), ("" + id).getBytes(UTF_8), value));
    }
}
