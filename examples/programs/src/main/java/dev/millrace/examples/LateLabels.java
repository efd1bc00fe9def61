package dev.millrace.examples;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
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

    record Labelled(float[] features, long label) {}

    /** Returns the join, not yet started. An impression gets the label 0 once later records show that its time for a click is over. */
    public static KafkaStreams join(String broker, Path stateFolder) {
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

    public static DataLoader loader(String broker) {
        return DataLoader.from(KafkaSource.topic(broker, "training")
                        .commitAs("late-ctr")
                        .json(Labelled.class))
                .shuffle(42)
                .batchSize(256)
                .build();
    }
}
