package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static dev.millrace.acceptance.Topics.committed;
import static dev.millrace.acceptance.Topics.drain;
import static dev.millrace.acceptance.Topics.range;
import static dev.millrace.acceptance.Topics.source;
import static dev.millrace.acceptance.Topics.take;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.acceptance.Topics.Event;
import dev.millrace.features.FeaturePlan;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.StartAt;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Origin;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.Window;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.ConnectException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.management.ObjectName;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.Deserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.xerial.snappy.Snappy;

/** Backlogs, idle partitions, outages and neighbours: what a topic meets when it is read for long. */
public class KafkaOperationTest {
    @Test
    void onABacklog_partitionsAdvanceTogether_andAnIdleOneHoldsNothingUp() {
        String topic = Topics.create(9, 0);
        long start = System.currentTimeMillis() - 100_000;
        try (var producer = BROKER.producer(Map.of("batch.size", 4096))) {
            for (int id = 0; id < 80_000; id++) {
                byte[] value = "{\"id\":%d,\"shop\":\"s%d\",\"y\":%d}"
                        .formatted(id, id % 8, id / 8 % 2)
                        .getBytes(UTF_8);
                var unused = producer.send(new ProducerRecord<>(topic, id % 8, start + id, null, value));
            }
        }
        var backlog = KafkaSource.topic(BROKER.bootstrap(), topic);

        assertThat(DataLoader.from(backlog.json())
                        .build()
                        .fit(FeaturePlan.predicting("y"), 64)
                        .describe())
                .containsEntry("shop", "one-hot over 8 values");
        try (Run run = DataLoader.from(backlog.json(Event.class)).build().open()) {
            assertThat(take(run.iterator(), 80_000)).isEqualTo(range(0, 80_000));
        }
        try (Run run = DataLoader.from(backlog.untilEnd().json(Event.class))
                .shuffle(1, Window.ofRows(1024))
                .batchSize(256)
                .build()
                .open()) {
            assertThat(run)
                    .allMatch(batch -> batch.origins().stream()
                                    .map(Origin::split)
                                    .distinct()
                                    .count()
                            == 8);
        }
    }

    @Test
    void anIdleCommit_isMadeAgain_andIdleTopicsCostFewRequests() throws Exception {
        BROKER.admin()
                .createTopics(IntStream.range(0, 40)
                        .mapToObj(i -> new NewTopic("idle" + i, 1, (short) 1))
                        .toList())
                .all()
                .get();
        await().ignoreExceptions().until(() -> BROKER.produce("idle39", List.of(Topics.event(0))) == 1);
        var idle = KafkaSource.matching(BROKER.bootstrap(), Pattern.compile("idle\\d+"))
                .commitAs("idle")
                .property("client.id", "idle");
        ObjectName admin = new ObjectName("kafka.admin.client:type=admin-client-metrics,client-id=idle");
        try (Run run =
                DataLoader.from(idle.json(Event.class)).batchSize(1).build().open()) {
            run.acknowledge(run.iterator().next());
            await().until(() -> BROKER.committed("idle", "idle39").equals(Map.of(0, 1L)));
            double before = (Double) ManagementFactory.getPlatformMBeanServer().getAttribute(admin, "request-total");
            long started = System.nanoTime();

            // As the broker does once a commit is a retention time old.
            BROKER.admin()
                    .deleteConsumerGroupOffsets("idle", Set.of(new TopicPartition("idle39", 0)))
                    .all()
                    .get();

            await().atMost(Duration.ofSeconds(30))
                    .until(() -> BROKER.committed("idle", "idle39").equals(Map.of(0, 1L)));
            double requests =
                    (Double) ManagementFactory.getPlatformMBeanServer().getAttribute(admin, "request-total") - before;
            assertThat(requests / (1 + (System.nanoTime() - started) / 1e9)).isLessThan(6);
        }
    }

    @Test
    void aGroupThatStartsAtTheLatest_commitsThatStart() {
        String topic = Topics.create(2, 6);
        DataLoader loader = DataLoader.from(KafkaSource.topic(BROKER.bootstrap(), topic)
                        .joinGroup(topic)
                        .startAt(StartAt.latest())
                        .json(Event.class))
                .batchSize(4)
                .build();
        loader.open().close();
        Topics.append(topic, 100, 104);

        assertThat(committed(topic)).isEqualTo(Map.of(0, 3L, 1, 3L));
        try (Run run = loader.open()) {
            assertThat(take(run.iterator(), 4)).hasSameElementsAs(range(100, 104));
        }
    }

    @Test
    void aSecondTrainer_neverMovesACommitBack(@TempDir Path folder) {
        String topic = Topics.create(1, 100);
        DataLoader loader = DataLoader.from(source(topic).untilEnd().json(Event.class))
                .batchSize(10)
                .build();
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run slow = checkpoints.resume(loader)) {
            drain(loader);
            checkpoints.step(List.of(slow.iterator().next()));
            checkpoints.save(Map.of());
        }

        assertThat(committed(topic)).isEqualTo(Map.of(0, 100L));
    }

    /** Stands for a registry client's exception. */
    public static final class RestException extends Exception {
        public int getStatus() {
            return 503;
        }
    }

    static Stream<RuntimeException> outages() {
        return Stream.of(
                new TimeoutException("no answer"),
                new SerializationException("no schema", new ConnectException("refused")),
                new SerializationException("no schema", new IOException("HTTP 502")),
                new SerializationException("no schema", new RestException()),
                new IllegalStateException("of no known kind, and for good records too"));
    }

    private static DataLoader failingAt(String topic, int from, int to, RuntimeException outage) {
        AtomicInteger calls = new AtomicInteger();
        Deserializer<Event> events = (unused, value) -> {
            int call = calls.getAndIncrement();
            if (call >= from && call < to) {
                throw outage;
            }
            long id = Launcher.parse(new String(value, UTF_8)).get("id").asLong();
            if (id == 7) {
                throw new SerializationException("not an event");
            }
            return new Event(id);
        };
        return DataLoader.from(source(topic)
                        .untilEnd()
                        .property("default.api.timeout.ms", 1500)
                        .deserializer(events))
                .badRecords(BadRecords.skip(100))
                .build();
    }

    @ParameterizedTest
    @MethodSource("outages")
    void anOutageBehindADeserializer_isWaitedOut_andOnlyTheBadRecordIsSkipped(RuntimeException outage) {
        assertThat(drain(failingAt(Topics.create(1, 10), 3, 9, outage)))
                .containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 6L, 8L, 9L);
    }

    @Test
    void anOutageOfNoKnownKind_fromTheFirstRecordOn_isWaitedOut() {
        assertThat(drain(failingAt(Topics.create(1, 7), 0, 6, new SerializationException("unavailable"))))
                .isEqualTo(Topics.range(0, 7));
    }

    @Test
    void damagedCompressedBytes_areABadRecord_thoughTheyGiveAnIoException() throws Exception {
        String topic = Topics.create(1, 0);
        BROKER.produce(topic, List.of(Snappy.compress("1"), new byte[] {9, 9, 9}, Snappy.compress("2")));
        Deserializer<Event> events = (unused, value) -> {
            try {
                return new Event(Long.parseLong(Snappy.uncompressString(value)));
            } catch (IOException e) {
                throw new SerializationException(e);
            }
        };

        assertThat(drain(DataLoader.from(source(topic).untilEnd().deserializer(events))
                        .badRecords(BadRecords.skip(1))
                        .build()))
                .containsExactly(1L, 2L);
    }

    @Test
    void anOutageThatLasts_endsTheRunWithNothingSkipped() {
        String topic = Topics.create(1, 10);

        assertThatThrownBy(() -> drain(failingAt(topic, 3, Integer.MAX_VALUE, new TimeoutException("no answer"))))
                .hasCauseInstanceOf(SourceException.class)
                .hasMessageContainingAll("not the record's fault", "no answer");
        assertThat(committed(topic)).isEqualTo(Map.of(0, 3L));
    }

    @Test
    void anOpenTransaction_countsAsLag_andIsWhatTheLoaderSaysItWaitsFor() throws Exception {
        String topic = Topics.create(1, 10);
        try (var producer = BROKER.producer(Map.of("transactional.id", topic))) {
            producer.initTransactions();
            producer.beginTransaction();
            producer.send(new ProducerRecord<>(topic, Topics.event(-1))).get();
            Topics.append(topic, 10, 1000);
            var later = KafkaSource.topic(BROKER.bootstrap(), topic)
                    .startAt(StartAt.time(Instant.now().plusSeconds(60)));

            try (Run run = DataLoader.from(source(topic).json(Event.class))
                            .batchSize(10)
                            .warnIfStalledFor(Duration.ofMillis(200))
                            .build()
                            .open();
                    Run afterAll = DataLoader.from(later.json(Event.class))
                            .batchSize(1)
                            .build()
                            .open()) {
                Iterator<Batch> loop = run.iterator();
                loop.next();
                Logs.watching(log -> {
                    var unused = CompletableFuture.supplyAsync(loop::hasNext, task -> new Thread(task).start());
                    await().untilAsserted(() -> assertThat(log.get())
                            .contains("the transaction that is open in topic " + topic + ", partition 0 at offset 10"));
                });
                assertThat(run.stats().lag()).hasValue(991);

                producer.abortTransaction();
                Topics.append(topic, 5000, 5001);
                assertThat(take(afterAll.iterator(), 1)).containsExactly(5000L);
            }
        }
    }

    /** Kafka calls it on the poll thread, and catches only exceptions. */
    public static final class Exploding implements ConsumerInterceptor<Object, Object> {
        @Override
        public ConsumerRecords<Object, Object> onConsume(ConsumerRecords<Object, Object> records) {
            throw new OutOfMemoryError("while polling");
        }

        @Override
        public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

        @Override
        public void close() {}

        @Override
        public void configure(Map<String, ?> configs) {}
    }

    @Test
    void anErrorOnThePollThread_failsTheLoop() {
        var source = source(Topics.create(1, 1)).property("interceptor.classes", Exploding.class.getName());

        assertThatThrownBy(() -> drain(DataLoader.from(source.json(Event.class))))
                .isInstanceOf(SourceException.class)
                .hasRootCauseInstanceOf(OutOfMemoryError.class);
    }

    /** Arguments: the broker and the topic. */
    public static void main(String[] args) {
        var source = KafkaSource.topic(args[0], args[1]).commitAs("unclosed").bytes();
        System.out.print(DataLoader.from(source)
                .batchSize(1)
                .build()
                .open()
                .iterator()
                .next()
                .size());
    }

    @Test
    void aRunThatIsNeverClosed_letsTheJvmExit() throws Exception {
        Process process = Launcher.java(getClass().getName(), BROKER.bootstrap(), Topics.create(1, 1))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            assertThat(process.waitFor(60, TimeUnit.SECONDS)).isTrue();
            assertThat(process.inputReader().readLine()).isEqualTo("1");
        } finally {
            process.destroyForcibly();
        }
    }
}
