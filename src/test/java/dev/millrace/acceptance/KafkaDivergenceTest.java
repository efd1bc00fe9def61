package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static dev.millrace.acceptance.Topics.range;
import static dev.millrace.acceptance.Topics.take;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.acceptance.Topics.Event;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
import dev.millrace.streams.SourceException;
import dev.millrace.testkit.LocalBroker;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.ElectionType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A log that has lost its tail and grown again has new records at offsets that were trained. */
class KafkaDivergenceTest {
    @TempDir
    Path folder;

    private static DataLoader loader(KafkaSource.Builder source) {
        return DataLoader.from(source.json(Event.class)).batchSize(10).build();
    }

    private static LoaderState stateAtTheEnd(KafkaSource.Builder source) {
        try (Run run = loader(source.untilEnd()).open()) {
            take(run.iterator(), Long.MAX_VALUE);
            return LoaderState.fromJson(run.state().toJson());
        }
    }

    private static List<Long> resumed(KafkaSource.Builder source, LoaderState state) {
        try (Run run = loader(source.untilEnd()).open(state)) {
            return take(run.iterator(), Long.MAX_VALUE);
        }
    }

    /** With no {@code time}, records have the present one. */
    private static void send(String broker, String topic, long from, long to, Long time) throws Exception {
        Map<String, Object> config = Map.of("bootstrap.servers", broker, "enable.idempotence", false);
        try (var producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (Future<?> sent : range(from, to).stream()
                    .map(id -> producer.send(new ProducerRecord<>(topic, 0, time, null, Topics.event(id))))
                    .toList()) {
                sent.get();
            }
        }
    }

    /** All records have one timestamp, so that only the leader epoch can tell where. */
    @Test
    void anUncleanElection_isFoundByItsEpoch_andAnOfflinePartitionIsNamed() throws Exception {
        Long time = System.currentTimeMillis();
        try (Replicas cluster = new Replicas(folder);
                Admin admin =
                        Admin.create(Map.of("bootstrap.servers", cluster.address(1) + "," + cluster.address(2)))) {
            String both = cluster.address(1) + "," + cluster.address(2);
            admin.createTopics(List.of(
                            new NewTopic("log", Map.of(0, List.of(1, 2))),
                            new NewTopic("half", Map.of(0, List.of(1), 1, List.of(2)))))
                    .all()
                    .get();
            await().ignoreExceptions()
                    .until(() -> admin.listOffsets(Map.of(new TopicPartition("log", 0), OffsetSpec.latest()))
                                    .all()
                                    .get()
                            != null);
            send(both, "log", 0, 50, time);
            cluster.stop(2);
            send(cluster.address(1), "log", 50, 100, time);
            LoaderState state = stateAtTheEnd(KafkaSource.topic(both, "log"));
            assertThatThrownBy(() -> loader(KafkaSource.topic(both, "half")).open())
                    .hasMessageContaining("topic half, partition 1 is offline");

            try (Run strict = loader(KafkaSource.topic(both, "log")).open();
                    Run lenient = loader(KafkaSource.topic(both, "log").allowDataLoss())
                            .open()) {
                Iterator<Batch> strictLoop = strict.iterator();
                Iterator<Batch> lenientLoop = lenient.iterator();
                take(strictLoop, 100);
                take(lenientLoop, 70); // The rest of the old log is on its way.
                cluster.stop(1);
                cluster.start(2);
                await().ignoreExceptions()
                        .until(() -> admin.electLeaders(ElectionType.UNCLEAN, Set.of(new TopicPartition("log", 0)))
                                        .partitions()
                                        .get()
                                != null);
                send(cluster.address(2), "log", 1000, 1100, time);

                assertThatThrownBy(strictLoop::hasNext)
                        .isInstanceOf(SourceException.class)
                        .hasMessageContainingAll(
                                "topic log, partition 0: the log diverged at offset 50", "allowDataLoss()");
                assertThat(take(lenientLoop, 50)).startsWith(70L).endsWith(1019L);
                // Old rows that were acknowledged late have not settled the new records at their offsets.
                assertThat(resumed(KafkaSource.topic(both, "log"), lenient.state()))
                        .isEqualTo(range(1010, 1100));
            }
            assertThatThrownBy(() -> resumed(KafkaSource.topic(both, "log"), state))
                    .hasMessageContaining("diverged at offset 50");
            assertThat(resumed(KafkaSource.topic(both, "log").allowDataLoss(), state))
                    .isEqualTo(range(1000, 1100));
        }
    }

    private static void run(Object... command) throws Exception {
        assertThat(Launcher.run(new ProcessBuilder(
                                List.of(command).stream().map(String::valueOf).toList()))
                        .exit())
                .isZero();
    }

    @Test
    void aRestoreFromBackup_isFoundByItsRecords_liveAndFromAStateOrACommit() throws Exception {
        try (LocalBroker broker = LocalBroker.start()) {
            String address = broker.bootstrap();
            Field directory = LocalBroker.class.getDeclaredField("directory");
            directory.setAccessible(true);
            Map<String, Integer> regrowth = Map.of("longer", 150, "equal", 100, "shorter", 50, "bare", 0);
            for (String topic : regrowth.keySet()) {
                broker.createTopic(topic, 1);
                send(address, topic, 0, 100, null);
            }
            broker.suspend();
            run("cp", "-a", directory.get(broker), folder.resolve("backup"));
            broker.resume();
            Map<String, LoaderState> states = new HashMap<>();
            for (String topic : regrowth.keySet()) {
                send(address, topic, 100, 200, null);
                states.put(
                        topic, stateAtTheEnd(KafkaSource.topic(address, topic).commitAs("before")));
            }
            var commits = broker.admin()
                    .listConsumerGroupOffsets("before")
                    .partitionsToOffsetAndMetadata()
                    .get();

            try (Run live = loader(KafkaSource.topic(address, "longer")).open()) {
                Iterator<Batch> loop = live.iterator();
                take(loop, 200);
                broker.suspend();
                run("rm", "-r", directory.get(broker));
                run("mv", folder.resolve("backup"), directory.get(broker));
                broker.resume();
                for (String topic : regrowth.keySet()) {
                    send(address, topic, 1000, 1000 + regrowth.get(topic), null);
                }

                assertThatThrownBy(loop::hasNext).hasMessageContaining("diverged at offset 100");
            }
            states.forEach((topic, state) -> {
                assertThatThrownBy(() -> resumed(KafkaSource.topic(address, topic), state))
                        .hasMessageContaining("topic " + topic + ", partition 0: the log diverged at offset 100");
                assertThat(resumed(KafkaSource.topic(address, topic).allowDataLoss(), state))
                        .isEqualTo(range(1000, 1000 + regrowth.get(topic)));
            });
            try (Admin admin = Admin.create(Map.of("bootstrap.servers", address))) {
                admin.alterConsumerGroupOffsets("after", commits).all().get();
            }
            assertThatThrownBy(() -> Topics.drain(
                            loader(KafkaSource.topic(address, "longer").joinGroup("after"))))
                    .hasMessageContaining("diverged at offset 100");
            assertThat(Topics.drain(loader(KafkaSource.topic(address, "shorter")
                            .commitAs("after")
                            .allowDataLoss()
                            .untilEnd())))
                    .isEqualTo(range(1000, 1050));
            assertThat(Topics.drain(loader(KafkaSource.topic(address, "shorter")
                            .commitAs("after")
                            .untilEnd())))
                    .as("the commit is now of the new log")
                    .isEmpty();
        }
    }

    /** Where topics have no ids, the new one's partitions have the old one's names, as they do in this state. */
    @Test
    void aTopicCreatedAgain_underTheSameId_divergedAtItsStart() throws Exception {
        String topic = Topics.create(1, 50);
        String saved =
                stateAtTheEnd(KafkaSource.topic(BROKER.bootstrap(), topic)).toJson();
        BROKER.admin().deleteTopics(List.of(topic)).all().get();
        await().ignoreExceptions().untilAsserted(() -> BROKER.createTopic(topic, 1));
        Topics.append(topic, 1000, 1080);
        Object id = BROKER.admin()
                .describeTopics(List.of(topic))
                .allTopicNames()
                .get()
                .get(topic)
                .topicId();
        LoaderState state = LoaderState.fromJson(
                saved.replaceFirst("@[\\w-]+", "@" + id).replaceFirst(",\"checksum\":\"\\w+\"", ""));

        assertThatThrownBy(() -> resumed(KafkaSource.topic(BROKER.bootstrap(), topic), state))
                .hasMessageContaining("diverged at offset 0");
        assertThat(resumed(KafkaSource.topic(BROKER.bootstrap(), topic).allowDataLoss(), state))
                .isEqualTo(range(1000, 1080));
    }

    @Test
    void aLastRecordThatCompactionHasTaken_isNoDivergence() {
        String topic = Topics.create(
                1, 0, Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"));
        try (var producer = BROKER.producer(Map.of())) {
            long[] next = {0};
            Runnable overwrite = () -> {
                var unused = producer.send(new ProducerRecord<>(topic, new byte[1], Topics.event(next[0]++)));
                producer.flush();
            };
            overwrite.run();
            LoaderState state = stateAtTheEnd(KafkaSource.topic(BROKER.bootstrap(), topic));
            await().atMost(Duration.ofSeconds(60)).until(() -> {
                overwrite.run();
                return !Topics.drain(loader(
                                KafkaSource.topic(BROKER.bootstrap(), topic).untilEnd()))
                        .contains(0L);
            });

            assertThat(resumed(KafkaSource.topic(BROKER.bootstrap(), topic), state))
                    .endsWith(next[0] - 1);
        }
    }

    @Test
    void transactionMarkersThatAreNewerThanEveryRecord_areNoDivergence() {
        String topic = Topics.create(
                1, 0, Map.of("cleanup.policy", "compact", "segment.ms", "1", "min.cleanable.dirty.ratio", "0"));
        long then = System.currentTimeMillis() - 60_000;
        try (var producer = BROKER.producer(Map.of("transactional.id", topic))) {
            producer.initTransactions();
            long[] next = {0};
            Runnable write = () -> {
                producer.beginTransaction();
                byte[] key = {(byte) Math.min(2, next[0])};
                var unused = producer.send(
                        new ProducerRecord<>(topic, 0, next[0] < 3 ? then : null, key, Topics.event(next[0]++)));
                producer.commitTransaction();
            };
            Stream.of(write, write, write).forEach(Runnable::run);
            Supplier<List<Long>> all = () -> Topics.drain(
                    loader(KafkaSource.topic(BROKER.bootstrap(), topic).untilEnd()));
            await().until(() -> all.get().size() == 3);
            LoaderState state = stateAtTheEnd(KafkaSource.topic(BROKER.bootstrap(), topic));
            await().atMost(Duration.ofSeconds(60)).until(() -> {
                write.run();
                return !all.get().contains(2L);
            });

            assertThat(resumed(KafkaSource.topic(BROKER.bootstrap(), topic), state))
                    .isNotEmpty()
                    .allMatch(id -> id > 2);
        }
    }

    @Test
    void aTopicCreatedAgainUnderAGroup_endsTheRun_andGetsNoneOfTheOldOnesCommits() throws Exception {
        String topic = Topics.create(1, 50);
        Topics.drain(loader(
                KafkaSource.topic(BROKER.bootstrap(), topic).commitAs(topic).untilEnd()));
        Topics.append(topic, 50, 100);
        DataLoader member = loader(KafkaSource.topic(BROKER.bootstrap(), topic).joinGroup(topic));
        try (Run run = member.open()) {
            Iterator<Batch> loop = run.browse();
            take(loop, 50);
            BROKER.admin().deleteTopics(List.of(topic)).all().get();
            await().ignoreExceptions().untilAsserted(() -> BROKER.createTopic(topic, 1));
            Topics.append(topic, 1000, 1080);

            assertThatThrownBy(() -> take(loop, 81)).hasMessageContaining("created again");
        }

        try (Run run = member.open()) {
            assertThat(take(run.iterator(), 80)).isEqualTo(range(1000, 1080));
        }
    }
}
