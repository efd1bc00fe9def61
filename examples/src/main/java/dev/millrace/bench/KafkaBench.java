package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Schema;
import dev.millrace.testkit.LocalBroker;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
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
 * Records of 64 little-endian floats and a long in 4 partitions. Millrace shuffles them, makes tensors of 256 rows and
 * commits; the baseline only polls. Every pass includes connecting and closing.
 */
public final class KafkaBench {
    private static final String TOPIC = "bench";
    private static final int PARTITIONS = 4;
    private static final int WIDTH = 64;
    private static final Schema LAYOUT =
            Schema.of("x", ColumnType.dense(ElementType.FLOAT32, WIDTH)).with("label", ColumnType.INT64);

    private KafkaBench() {}

    public static Map<String, Race.Rate> run(int rows, int passes) {
        try (LocalBroker broker = LocalBroker.start();
                NDManager manager = NDManager.newBaseManager(Device.cpu())) {
            long checksum = fill(broker, rows);
            Passes.verify(loader(broker), manager, "x", checksum);
            return new Race(rows, passes)
                    .enter("millrace", () -> Passes.touchEach(loader(broker), manager))
                    .enter("bare-consumer", () -> poll(broker, rows))
                    .run();
        }
    }

    /** Has a new group id each time, since a committed group would have nothing left to read. */
    private static DataLoader loader(LocalBroker broker) {
        var records = KafkaSource.topic(broker.bootstrap(), TOPIC)
                .commitAs("bench-" + UUID.randomUUID())
                .untilEnd()
                .binary(LAYOUT);
        return DataLoader.from(records).shuffle(0).batchSize(Passes.BATCH_SIZE).build();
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

    private static long fill(LocalBroker broker, int rows) {
        Table table = Table.random(rows, WIDTH);
        broker.createTopic(TOPIC, PARTITIONS);
        broker.produce(
                TOPIC,
                () -> IntStream.range(0, rows)
                        .mapToObj(row -> {
                            ByteBuffer value = ByteBuffer.allocate(WIDTH * Float.BYTES + Long.BYTES)
                                    .order(ByteOrder.LITTLE_ENDIAN);
                            value.asFloatBuffer().put(table.x(), row * WIDTH, WIDTH);
                            return value.putLong(WIDTH * Float.BYTES, table.y()[row])
                                    .array();
                        })
                        .iterator());
        return table.checksum();
    }
}
