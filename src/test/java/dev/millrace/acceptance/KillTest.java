package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import ai.djl.Model;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.acceptance.Topics.Event;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.EmbeddingTable;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Trainers in processes of their own, killed with SIGKILL. */
class KillTest {
    @TempDir
    Path folder;

    private void killAfter(int steps, String mode, String... topics) throws Exception {
        kill(
                steps,
                mode.equals("hanging"),
                Stream.concat(Stream.of(Models.class.getName(), mode, folder, BROKER.bootstrap()), Stream.of(topics))
                        .toArray());
    }

    private void kill(int steps, boolean hangs, Object... command) throws Exception {
        Process trainer = Launcher.java(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            assertThat(trainer.inputReader().lines().limit(steps).anyMatch("hanging"::equals))
                    .isEqualTo(hangs);
            assertThatThrownBy(() -> Checkpoints.open(folder)).hasMessageContaining("Another trainer is using");
        } finally {
            trainer.toHandle().destroyForcibly();
        }
        assertThat(trainer.waitFor()).isEqualTo(128 + 9);
    }

    @Test
    @Timeout(300)
    void killedTenTimes_everyRecordIsInTheWeightsExactlyOnce() throws Exception {
        String plain = Topics.create(3, 120_000);
        String transactional = Topics.create(2, 0);
        String compacted = Topics.create(
                1, 0, Map.of("cleanup.policy", "compact", "segment.ms", "1000", "min.cleanable.dirty.ratio", "0.01"));
        try (var producer = BROKER.producer(Map.of("transactional.id", transactional))) {
            producer.initTransactions();
            for (int from = 0; from < 80_000; from += 8_000) {
                producer.beginTransaction();
                send(producer, transactional, 120_000 + from, 8_000);
                producer.commitTransaction();
                producer.beginTransaction();
                send(producer, transactional, 240_000 + from / 4, 2_000);
                producer.abortTransaction();
            }
        }
        Random random = new Random(1);
        try (var producer = BROKER.producer(Map.of())) {
            send(producer, compacted, 200_000, 40_000);
            for (int kill = 0; kill < 10; kill++) {
                boolean whileSaving = kill % 3 == 1;
                killAfter(
                        whileSaving ? 80 : 1 + random.nextInt(70),
                        whileSaving ? "hanging" : "counter",
                        plain,
                        transactional,
                        compacted);
                assertThat(Files.exists(folder.resolve("checkpoint.tmp")) || !whileSaving)
                        .isTrue();
                if (kill == 3) {
                    // A tombstone closes the segment, so that records vanish under the saved position.
                    producer.send(new ProducerRecord<>(compacted, new byte[1], null))
                            .get();
                    await().atMost(Duration.ofSeconds(60))
                            .until(() -> Topics.drain(DataLoader.from(KafkaSource.topic(BROKER.bootstrap(), compacted)
                                                    .untilEnd()
                                                    .json(Event.class)))
                                            .size()
                                    == 20_000);
                }
            }
        }

        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model).open(folder)) {
            assertThat(trainer.checkpoint().orElseThrow().step()).isGreaterThan(100);
            TrainingProgress end = trainer.train(Models.events(BROKER.bootstrap(), plain, transactional, compacted)
                    .build());

            float[] counts = Models.weights(model);
            assertThat(IntStream.range(0, 200_000).filter(id -> counts[id] != 1))
                    .isEmpty();
            assertThat(IntStream.range(200_000, 240_000).filter(id -> id % 2 == 1 ? counts[id] != 1 : counts[id] > 1))
                    .isEmpty();
            assertThat(IntStream.range(240_000, Models.IDS).filter(id -> counts[id] != 0))
                    .isEmpty();
            assertThat(end.rows())
                    .isEqualTo(IntStream.range(0, Models.IDS)
                            .mapToLong(id -> (long) counts[id])
                            .sum());
            assertThat(Topics.committed(plain).values()).containsExactly(40_000L, 40_000L, 40_000L);
        }
    }

    /** Each odd id has the key of the one before it. */
    private static void send(KafkaProducer<byte[], byte[]> producer, String topic, int from, int count) {
        for (int id = from; id < from + count; id++) {
            var unused = producer.send(new ProducerRecord<>(topic, Topics.event(id / 2), Topics.event(id)));
        }
        producer.flush();
    }

    @Test
    void replayFromAnyCheckpoint_givesTheLastWeightsBitForBit_acrossAKill() throws Exception {
        String topic = Topics.create(3, 3_000);
        DataLoader loader = Models.points(BROKER.bootstrap(), topic);
        killAfter(45, "network", topic);
        float[] trained;
        TrainingProgress end;
        try (Model model = Models.network();
                OnlineTrainer trainer =
                        Models.classifying(model).checkpointEvery(17).open(folder)) {
            end = trainer.train(loader);
            trained = Models.weights(model);
        }

        assertThat(end.rows()).isEqualTo(3_000);
        assertThat(end.recent().get("Accuracy")).isGreaterThan(0.8);
        assertThat(Checkpoints.list(folder)).hasSizeGreaterThan(5).allSatisfy(file -> {
            try (Model model = Models.network()) {
                assertThat(Models.classifying(model)
                                .replay(loader, Checkpoint.open(file), end.steps())
                                .running())
                        .isEqualTo(end.running());
                assertThat(Models.weights(model)).isEqualTo(trained);
            }
        });
    }

    @Test
    @Timeout(300)
    void killedTenTimes_tablesThatGrowAndExpire_replayBitForBit(@TempDir Path exports) throws Exception {
        String topic = Topics.create(3, 55_000);
        DataLoader clicks = Shop.topic(BROKER.bootstrap(), topic);
        Features features = clicks.fit(FeaturePlan.predicting("clicked"), 1000);
        Random random = new Random(18);
        for (int kill = 0; kill < 10; kill++) {
            kill(
                    5 + random.nextInt(14),
                    false,
                    Shop.class.getName(),
                    folder,
                    BROKER.bootstrap(),
                    topic,
                    features.toJson());
        }

        TrainingProgress end;
        LongSummaryStatistics users = new LongSummaryStatistics();
        try (TableModel model = TableModel.create(features, Shop.CRAMPED);
                OnlineTrainer trainer = Shop.trainer(model)
                        .onStep(progress -> users.accept(((EmbeddingTable)
                                        model.model().getBlock().getChildren().valueAt(0))
                                .size()))
                        .open(folder)) {
            assertThat(trainer.checkpoint().orElseThrow().step()).isGreaterThan(50);
            end = trainer.train(clicks);
            model.export(exports.resolve("trained"));
        }

        assertThat(end.rows()).isEqualTo(55_000);
        assertThat(users.getMax() - users.getMin()).as("rows came and went").isGreaterThan(50);
        for (int from : new int[] {0, 5}) {
            try (TableModel model = TableModel.create(features, Shop.CRAMPED)) {
                assertThat(model.trainer()
                                .replay(
                                        clicks,
                                        Checkpoint.open(Checkpoints.list(folder).get(from)),
                                        end.steps())
                                .recent())
                        .isEqualTo(end.recent());
                model.export(exports.resolve("replayed"));
                assertThat(exports.resolve("replayed")).hasSameBinaryContentAs(exports.resolve("trained"));
            }
        }
    }

    @Test
    void train_savesOnASignal_andCountsOverAllRuns() throws Exception {
        String topic = Topics.create(2, 0);
        BROKER.produce(
                topic,
                IntStream.range(0, 600)
                        .mapToObj(id -> "{\"x\":%d,\"y\":%d,\"note\":\"a\"}"
                                .formatted(id % 3, id % 3)
                                .getBytes(UTF_8))
                        .toList());
        Object[] train = {
            "train",
            "kafka://" + BROKER.bootstrap() + "/" + topic,
            "--label=y",
            "--classes=3",
            "--drop=note",
            "--checkpoint=" + folder,
            "--checkpoint-every=2",
            "--warm-up=100",
            "--json",
            "--until-end"
        };
        Process endless =
                Launcher.command(Arrays.copyOf(train, train.length - 1)).start();
        try {
            await().atMost(Duration.ofSeconds(60))
                    .until(() -> Checkpoints.list(folder).size() > 1);
            endless.toHandle().destroy();
            assertThat(endless.waitFor()).isZero();
            assertThat(Launcher.parse(endless.inputReader().readLine())
                            .get("rowsTrained")
                            .asLong())
                    .isBetween(64L, 600L);
            assertThat(endless.errorReader().lines()).contains("Features: x");
        } finally {
            endless.destroyForcibly();
        }

        JsonNode result = Launcher.call(train).last();

        assertThat(result.get("rowsTrained").asLong()).isEqualTo(600);
        assertThat(result.get("classCounts")).hasToString("[200,200,200]");
        assertThat(Launcher.call("peek", train[1], "--json", "--batch-size=600")
                        .last()
                        .get("size")
                        .asInt())
                .isEqualTo(600);
        assertThat(BROKER.committed(topic, topic)).isEmpty();
    }
}
