package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Schema;
import dev.millrace.streams.StreamSource;
import dev.millrace.testkit.LocalBroker;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Records of 64 little-endian floats and a long in 4 partitions, or the same as JSON with four decimals. Millrace shuffles them, makes tensors of 256 rows and
 * commits; the baseline only polls. Every pass includes connecting and closing.
 */
public final class KafkaBench {
    private static final String TOPIC = "bench";
    private static final int PARTITIONS = 4;
    private static final int WIDTH = 64;
    private static final Schema LAYOUT =
            Schema.of("x", ColumnType.dense(ElementType.FLOAT32, WIDTH)).with("label", ColumnType.INT64);

    private KafkaBench() {}

    public static Map<String, Race.Rate> run(int rows, boolean json, Race.Plan plan) {
        try (LocalBroker broker = LocalBroker.start();
                NDManager manager = NDManager.newBaseManager(Device.cpu())) {
            long checksum = fill(broker, Table.random(rows, WIDTH), json);
            Passes.verify(loader(broker, json), manager, "x", checksum);
            return new Race(rows, plan)
                    .enter("millrace", () -> Passes.touchEach(loader(broker, json), manager))
                    .enter("bare-consumer", () -> poll(broker, rows))
                    .run();
        }
    }

    /** Has a new group id each time, since a committed group would have nothing left to read. */
    static DataLoader loader(LocalBroker broker, boolean json) {
        var records = KafkaSource.topic(broker.bootstrap(), TOPIC)
                .commitAs("bench-" + UUID.randomUUID())
                .untilEnd();
        StreamSource<?> source = json ? records.json(TensorsBench.Sample.class) : records.binary(LAYOUT);
        return DataLoader.from(source).shuffle(0).batchSize(Passes.BATCH_SIZE).build();
    }

    private static long poll(LocalBroker broker, int rows) {
        // The poll and fetch sizes that Millrace gives its own consumer, which also make this loop faster.
        Map<String, Object> config = Map.of(
                ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG, broker.bootstrap(),
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 4096,
                ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, 100,
                ConsumerConfig.RECEIVE_BUFFER_CONFIG, -1,
                ConsumerConfig.ENABLE_METRICS_PUSH_CONFIG, false);
        List<TopicPartition> partitions = IntStream.range(0, PARTITIONS)
                .mapToObj(partition -> new TopicPartition(TOPIC, partition))
                .toList();
        var consumer = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        try {
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            long seen = 0;
            for (int polled = 1; seen < rows && polled > 0; seen += polled) {
                polled = consumer.poll(Duration.ofSeconds(10)).count();
            }
            return seen;
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    /** Returns the checksum of the rows. */
    static long fill(LocalBroker broker, Table table, boolean json) {
        for (int i = 0; json && i < table.x().length; i++) {
            table.x()[i] = (float) Math.round(table.x()[i] * 10_000) / 10_000;
        }
        broker.createTopic(TOPIC, PARTITIONS);
        broker.produce(
                TOPIC,
                () -> IntStream.range(0, table.rows())
                        .mapToObj(row -> json ? json(table, row) : binary(table, row))
                        .iterator());
        return table.checksum();
    }

    private static byte[] json(Table table, int row) {
        String x = Arrays.toString(Arrays.copyOfRange(table.x(), row * WIDTH, (row + 1) * WIDTH))
                .replace(" ", "");
        return ("{\"x\":" + x + ",\"label\":" + table.y()[row] + "}").getBytes(StandardCharsets.UTF_8);
    }

    private static byte[] binary(Table table, int row) {
        ByteBuffer value = ByteBuffer.allocate(WIDTH * Float.BYTES + Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        value.asFloatBuffer().put(table.x(), row * WIDTH, WIDTH);
        return value.putLong(WIDTH * Float.BYTES, table.y()[row]).array();
    }
}
