package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.millrace.acceptance.Topics.Event;
import dev.millrace.features.FeaturePlan;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.kafka.StartAt;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Journal;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Checkpoints and the journal in a user's own loop, with no DJL. */
class CheckpointsTest {
    private static final DataLoader IDS = DataLoader.from(Dataset.byRow(100, Event::new))
            .shuffle(1)
            .batchSize(10)
            .build();

    @TempDir
    Path folder;

    /** A model that remembers the sum of its ids. */
    static final class Sum {
        long total;

        void train(Batch batch) {
            total += Arrays.stream(batch.column("id").toLongArray()).sum();
        }

        void write(DataOutputStream out) throws IOException {
            out.writeLong(total);
        }

        Sum read(DataInputStream in) throws IOException {
            total = in.readLong();
            return this;
        }
    }

    private long train(DataLoader loader) {
        Sum model = new Sum();
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(loader)) {
            checkpoints.latest().ifPresent(saved -> saved.read("weights", model::read));
            for (Batch batch : run) {
                long step = checkpoints.step(List.of(batch));
                model.train(batch);
                if (step % 2 == 0) {
                    checkpoints.save(Map.of("weights", model::write));
                }
            }
        }
        return model.total;
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aDamagedNewestCheckpoint_fallsBackAndSaysSo(boolean truncated) throws IOException {
        train(IDS);
        assertThat(Checkpoints.list(folder)).hasSize(3);
        Path newest = Checkpoints.list(folder).get(2);
        byte[] bytes = Files.readAllBytes(newest);
        bytes[new String(bytes, StandardCharsets.ISO_8859_1).indexOf("\"steps\"")] ^= 1;
        Files.write(newest, truncated ? Arrays.copyOf(bytes, bytes.length / 2) : bytes);

        assertThat(Logs.during(() -> Checkpoints.open(folder).close()))
                .contains(newest.toString(), "Falling back to step 8");
        assertThatThrownBy(() -> Journal.in(folder).batches(IDS, 9)).hasMessageContaining("no step 9");
        assertThat(train(IDS)).isEqualTo(4950);
    }

    @Test
    void aFullDisk_failsTheCheckpointAndLeavesTheLastGood() throws IOException {
        assumeTrue(Files.exists(Path.of("/dev/full")), "needs a device that is always full");
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(IDS)) {
            checkpoints.save(Map.of("weights", new Sum()::write));
            checkpoints.step(List.of(run.iterator().next()));
            Files.createSymbolicLink(folder.resolve("checkpoint.tmp"), Path.of("/dev/full"));

            assertThatThrownBy(() -> checkpoints.save(Map.of()))
                    .hasMessageContainingAll("step 1", "No space left", "intact");
        }
        assertThat(train(IDS)).isEqualTo(4950);
    }

    @Test
    void kafkaCommits_followCheckpointsAndNotAcknowledgements() {
        String topic = Topics.create(1, 30);

        train(DataLoader.from(Topics.source(topic).untilEnd().json(Event.class))
                .batchSize(10)
                .build());

        assertThat(Topics.committed(topic)).isEqualTo(Map.of(0, 20L));
    }

    @Test
    void retentionPastThePosition_orARecreatedTopic_saysWhatWasLostAndHowToGoOn() throws Exception {
        String topic = Topics.create(1, 30);
        DataLoader strict = DataLoader.from(Topics.source(topic).untilEnd().json(Event.class))
                .batchSize(10)
                .build();
        DataLoader lenient = DataLoader.from(
                        Topics.source(topic).untilEnd().allowDataLoss().json(Event.class))
                .batchSize(10)
                .build();
        train(strict);
        BROKER.admin()
                .deleteRecords(Map.of(new TopicPartition(topic, 0), RecordsToDelete.beforeOffset(28)))
                .all()
                .get();

        assertThatThrownBy(() -> train(strict))
                .hasMessageContainingAll("offsets 20 to 27 were deleted", "allowDataLoss()");
        assertThat(train(lenient)).isEqualTo(190 + 28 + 29);

        BROKER.admin().deleteTopics(List.of(topic)).all().get();
        await().ignoreExceptions().untilAsserted(() -> BROKER.createTopic(topic, 1));
        Topics.append(topic, 1000, 1025);

        assertThatThrownBy(() -> train(strict))
                .hasMessageContainingAll("created again", "from offset 20", "allowDataLoss()");
        assertThat(train(lenient)).isEqualTo(190 + LongStream.range(1000, 1025).sum());
    }

    @Test
    void aStartAtTheLatest_outlivesACrashBeforeTheFirstCheckpoint() {
        String topic = Topics.create(1, 10);
        Function<StartAt, DataLoader> from =
                start -> DataLoader.from(KafkaSource.topic(Topics.BROKER.bootstrap(), topic)
                                .startAt(start)
                                .untilEnd()
                                .json(Event.class))
                        .build();
        assertThat(train(from.apply(StartAt.latest()))).isZero();
        Topics.append(topic, 10, 13);

        assertThat(train(from.apply(StartAt.latest()))).isEqualTo(10 + 11 + 12);
        assertThat(Checkpoints.list(folder)).isEmpty();
        assertThat(train(from.apply(StartAt.earliest())))
                .as("another start was asked for")
                .isEqualTo(78);
    }

    @Test
    void halfAStep_neverMovesACheckpointBack() {
        String topic = Topics.create(1, 30);
        var loader = DataLoader.from(Topics.source(topic).json(Event.class))
                .filter(event -> event.id() < 10 || event.id() >= 30)
                .batchSize(10)
                .build();
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(loader)) {
            var loop = run.iterator();
            checkpoints.step(List.of(loop.next()));
            var second = CompletableFuture.supplyAsync(loop::next);
            Topics.append(topic, 10, 30);
            await().atMost(Duration.ofSeconds(30)).until(() -> {
                checkpoints.save(Map.of());
                return Topics.committed(topic).equals(Map.of(0, 50L));
            });
            LoaderState saved = checkpoints.latest().orElseThrow().state();
            Topics.append(topic, 30, 40);
            run.acknowledge(second.join());

            assertThat(checkpoints.save(Map.of()).state()).isEqualTo(saved);
        }
    }

    @Test
    void theJournal_staysWithinItsSize() throws IOException {
        DataLoader many = DataLoader.from(Dataset.byRow(100_000, Event::new))
                .shuffle(1)
                .batchSize(100)
                .build();
        try (Checkpoints checkpoints = Checkpoints.open(folder, new Checkpoints.Retention(2, 1 << 16));
                Run run = checkpoints.resume(many)) {
            run.forEach(batch -> checkpoints.step(List.of(batch)));
        }

        assertThat(Stream.of(folder.toFile().listFiles())
                        .mapToLong(File::length)
                        .sum())
                .isBetween(1L << 15, 1L << 16);
        assertThat(Journal.in(folder).batches(many, 1000).get(0).size()).isEqualTo(100);
        assertThatThrownBy(() -> Journal.in(folder).batches(many, 1)).hasMessageContaining("it starts at");
    }

    static Stream<String> pipelines() {
        return Pipelines.all().keySet().stream();
    }

    @ParameterizedTest
    @MethodSource("pipelines")
    void replay_givesEveryBatchBackRowForRow(String name) {
        DataLoader loader = Pipelines.all().get(name);
        List<String> trained = new ArrayList<>();
        Checkpoint start;
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(loader)) {
            start = checkpoints.save(Map.of());
            for (int epoch = 0; epoch < 2; epoch++) {
                for (Batch batch : run) {
                    checkpoints.step(List.of(batch));
                    trained.add(batch.schema() + " " + List.copyOf(batch.rows()));
                }
            }
        }

        try (Run replay = Journal.in(folder).replay(loader, start, trained.size())) {
            assertThat(replay)
                    .map(batch -> batch.schema() + " " + List.copyOf(batch.rows()))
                    .isEqualTo(trained);
        }
        assertThat(trained.get(2))
                .endsWith(
                        List.copyOf(Journal.in(folder).batches(loader, 3).get(0).rows())
                                .toString());
    }

    @Test
    void aNewFolder_getsEveryRecord_whateverItsGroupHasCommitted() {
        DataLoader loader = DataLoader.from(
                        Topics.source(Topics.create(2, 100)).untilEnd().json(Topics.Event.class))
                .map(event -> Map.of("id", event.id(), "y", event.id() % 2))
                .build();
        assertThat(Topics.drain(loader)).hasSize(100);
        assertThat(Topics.drain(loader)).isEmpty();

        assertThat(loader.fit(FeaturePlan.predicting("y")).toString()).contains("mean 49.50");
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(loader)) {
            assertThat(Topics.take(run.iterator(), 999)).hasSameElementsAs(Topics.range(0, 100));
        }
    }
}
