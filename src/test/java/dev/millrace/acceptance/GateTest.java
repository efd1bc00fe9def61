package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.ndarray.NDArray;
import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.features.Features;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.Gate;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TrainerBuilder;
import dev.millrace.gpu.TrainerStatus;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GateTest {
    private static final int HOUR = 36_000;
    private static final Features FEATURES = Sales.features();

    @TempDir
    Path folder;

    private TrainerBuilder gated(TableModel model) {
        return model.trainer()
                .snapshotWithCheckpoints()
                .gate(Gate.DEFAULT)
                .checkpointEvery(20)
                .retention(new Checkpoints.Retention(1000, 1 << 20));
    }

    private TrainerStatus train(String topic, UnaryOperator<TrainerBuilder> more) {
        try (TableModel model = TableModel.create(FEATURES);
                OnlineTrainer trainer = more.apply(gated(model)).open(folder)) {
            trainer.train(Sales.loader(topic));
            return trainer.status();
        }
    }

    @Test
    void anHourOfFlippedLabels_isNeverServed_andRollingBackAndSkippingItRestoresTheLoss() {
        Path snapshot = folder.resolve("model.zip");
        String topic = Sales.topic();
        Sales.send(topic, 0, HOUR, Sales::row);
        TrainerStatus good = train(topic, same -> same);
        double before = Sales.logLossOf(snapshot);
        assertThat(good.snapshots().published()).isGreaterThan(10);
        assertThat(before).isLessThan(0.25);

        // The bad hour begins in the middle of a run, and the trainer is restarted in it.
        Sales.send(topic, HOUR, HOUR + 3000, Sales::row);
        Sales.send(topic, HOUR + 3000, HOUR + 20_000, Sales::flipped);
        List<Double> served = new ArrayList<>();
        UnaryOperator<TrainerBuilder> watched = trainer -> trainer.onStep(progress -> {
            if (progress.steps() % 20 == 1 || progress.isLast()) {
                served.add(Sales.logLossOf(snapshot));
            }
        });
        train(topic, watched);
        Sales.send(topic, HOUR + 20_000, 2 * HOUR + 3000, Sales::flipped);
        AtomicReference<TrainerStatus> bad = new AtomicReference<>();
        assertThat(Logs.during(() -> bad.set(train(topic, watched))))
                .contains("is not published: the latest rows are unlike earlier ones");
        assertThat(bad.get().snapshots().published()).isZero();
        assertThat(bad.get().snapshots().refused()).isGreaterThan(5);
        assertThat(served).hasSizeGreaterThan(10).allMatch(loss -> loss < 1.1 * before);

        Sales.send(topic, 2 * HOUR + 3000, 2 * HOUR + 13_000, Sales::row);
        JsonNode back = Launcher.call(
                        "rollback",
                        "--checkpoint",
                        folder,
                        "--to-step",
                        good.steps(),
                        "--topic",
                        "kafka://" + Topics.BROKER.bootstrap() + "/" + topic,
                        "--skip-times",
                        Sales.timeOf(HOUR + 3000),
                        Sales.timeOf(2 * HOUR + 3000),
                        "--json")
                .last();
        assertThat(back.get("skippedOffsets").asLong()).isEqualTo(HOUR);
        TrainerStatus mended = train(topic, watched);

        assertThat(mended.rows()).isEqualTo(HOUR + 13_000);
        assertThat(mended.snapshots().published()).isGreaterThan(3);
        assertThat(mended.metrics().get("logLoss")).isLessThan(1.1 * before);
        assertThat(served).allMatch(loss -> loss < 1.1 * before);
        System.out.println("   Log loss " + before + ", at worst " + Collections.max(served) + ", at the end "
                + Sales.logLossOf(snapshot));
        try (TableModel latest = TableModel.create(FEATURES);
                OnlineTrainer restored = gated(latest).open(folder);
                TableModel again = TableModel.create(FEATURES)) {
            again.trainer()
                    .replay(
                            Sales.loader(topic),
                            Checkpoint.open(Checkpoints.list(folder).get(3)),
                            restored.checkpoint().orElseThrow().step());
            assertThat(Models.weights(again.model())).isEqualTo(Models.weights(latest.model()));
        }
    }

    @Test
    void ownCheck_canScoreTheCandidate_andTheOperatorCanOverruleIt() {
        List<Double> scores = new ArrayList<>();
        Gate never = candidate -> {
            try (TableModel model = candidate.load()) {
                scores.add(model.score(Sales.rows(0, 500, Sales::row)).get("logLoss"));
            }
            return Optional.of("I say so");
        };
        try (TableModel model = TableModel.create(FEATURES);
                OnlineTrainer trainer = gated(model).gate(never).open(folder)) {
            trainer.train(Sales.rows(0, 8000, Sales::row));
            assertThat(trainer.status().snapshots().objection()).contains("I say so");
        }
        assertThat(scores.get(scores.size() - 1)).isLessThan(scores.get(0));
        assertThat(folder.resolve("model.zip")).doesNotExist();
        try (TableModel model = TableModel.create(FEATURES);
                OnlineTrainer trainer = gated(model).gate(never).open(folder)) {
            assertThat(folder.resolve("model.zip")).doesNotExist();
            trainer.publishNext();
            trainer.train(Sales.rows(0, 8000, Sales::row));
        }
        assertThat(Sales.logLossOf(folder.resolve("model.zip"))).isLessThan(0.4);
    }

    @Test
    void modelThatIsRuinedOnSoundRows_isRefusedAsWorse() {
        String topic = Sales.topic();
        Sales.send(topic, 0, 15_000, Sales::row);
        train(topic, same -> same);
        Sales.send(topic, 15_000, 25_000, Sales::row);
        try (TableModel model = TableModel.create(FEATURES);
                OnlineTrainer trainer = gated(model)
                        .onStep(progress -> {
                            NDArray weights = model.model()
                                    .getBlock()
                                    .getParameters()
                                    .valueAt(0)
                                    .getArray();
                            weights.stopGradient().muli(0);
                        })
                        .open(folder)) {
            trainer.train(Sales.loader(topic));
            assertThat(trainer.status().snapshots().objection().orElseThrow()).startsWith("its loss is");
            assertThat(trainer.status().snapshots().published()).isZero();
        }
    }

    @Test
    void rollingBack_saysHowFarItCanGo_andSkippedOffsetsStaySkipped() {
        String topic = Sales.topic();
        Sales.send(topic, 0, 6000, Sales::row);
        train(topic, same -> same);
        try (Checkpoints checkpoints = Checkpoints.open(folder)) {
            assertThatThrownBy(() -> checkpoints.rollBackTo(Instant.EPOCH))
                    .hasMessageContaining("the oldest is of step 20");
            Instant second = Checkpoint.open(Checkpoints.list(folder).get(2)).time();
            assertThat(checkpoints.rollBackTo(second).step()).isEqualTo(40);
            assertThat(checkpoints.rollBackTo(39).step()).isEqualTo(20);
            assertThatThrownBy(() -> Sales.source(topic).range(topic, 2, 0, 1))
                    .hasMessageContaining("There is no partition 2");
            checkpoints.skip(List.of(Sales.source(topic).range(topic, 1, 2900, 3050)));
        }
        assertThat(train(topic, same -> same).rows()).isEqualTo(5900);
        Sales.send(topic, 6000, 7000, Sales::row);
        assertThat(train(topic, same -> same).rows()).isEqualTo(6850);
    }

    @Test
    void damagedSnapshot_letsNoRefusedModelThrough_untilTheOperatorSaysSo() throws IOException {
        String topic = Sales.topic();
        Sales.send(topic, 0, 6000, Sales::row);
        Sales.send(topic, 6000, 9000, Sales::flipped);
        train(topic, same -> same);
        byte[] damaged = damageSnapshot();
        Sales.send(topic, 9000, 12_000, Sales::flipped);
        assertThat(train(topic, same -> same).snapshots().objection().orElseThrow())
                .contains("is damaged", "publishNext()");
        assertThat(folder.resolve("model.zip")).hasBinaryContent(damaged);

        Sales.send(topic, 12_000, 40_000, Sales::row);
        try (TableModel model = TableModel.create(FEATURES);
                OnlineTrainer trainer = gated(model).open(folder)) {
            trainer.publishNext();
            trainer.train(Sales.loader(topic));
            assertThat(trainer.status().snapshots().published()).isGreaterThan(1);
        }
        assertThat(Sales.logLossOf(folder.resolve("model.zip"))).isLessThan(0.3);
    }

    @Test
    void damagedSnapshotOfTheRestoredModel_isWrittenAgain() throws IOException {
        try (TableModel model = TableModel.create(FEATURES);
                OnlineTrainer trainer = gated(model).open(folder)) {
            trainer.train(Sales.rows(0, 40 * 128, Sales::row));
        }
        double before = Sales.logLossOf(folder.resolve("model.zip"));
        damageSnapshot();
        try (TableModel model = TableModel.create(FEATURES)) {
            gated(model).open(folder).close();
        }
        assertThat(Sales.logLossOf(folder.resolve("model.zip"))).isEqualTo(before);
    }

    private byte[] damageSnapshot() throws IOException {
        byte[] bytes = Files.readAllBytes(folder.resolve("model.zip"));
        bytes[bytes.length - 1000] ^= 1;
        Files.write(folder.resolve("model.zip"), bytes);
        return bytes;
    }

    @Test
    void afterARollback_theGateStillKnowsWhatSoundRowsLookLike() {
        String topic = Sales.topic();
        Sales.send(topic, 0, 200 * 128, Sales::row);
        train(topic, same -> same);
        try (Checkpoints checkpoints = Checkpoints.open(folder)) {
            checkpoints.rollBackTo(160);
            checkpoints.skip(Sales.source(topic).rangesBetween(Sales.timeOf(0), Sales.timeOf(200 * 128)));
        }
        Sales.send(topic, 200 * 128, 300 * 128, Sales::flipped);
        assertThat(train(topic, same -> same).snapshots().published())
                .as("the restored model")
                .isOne();
        assertThat(Sales.logLossOf(folder.resolve("model.zip"))).isLessThan(0.3);
    }

    @Test
    void publishNext_withNoGate_servesTheNextCheckpointLikeAnyOther() {
        try (TableModel model = TableModel.create(FEATURES);
                OnlineTrainer trainer =
                        model.trainer().snapshotWithCheckpoints().open(folder)) {
            trainer.publishNext();
            trainer.train(Sales.rows(0, 8000, Sales::row));
            assertThat(trainer.status().snapshots().published()).isOne();
        }
        assertThat(Sales.logLossOf(folder.resolve("model.zip"))).isLessThan(0.4);
    }

    @Test
    void rowsOfAFile_areSkippedByItsName_andAWrongNameIsRefused(@TempDir Path data) throws IOException {
        Files.writeString(data.resolve("a.csv"), "n\n0\n1\n2\n");
        Files.writeString(data.resolve("b.csv"), "n\n3\n4\n5\n");
        FileSource source = FileSource.of(data).build();
        assertThatThrownBy(() -> source.range("c.csv", 0, 1)).hasMessageContainingAll("no file \"c.csv\"", "a.csv");
        try (Checkpoints checkpoints = Checkpoints.open(folder)) {
            checkpoints.skip(List.of(source.range("b.csv", 0, 2)));
            try (Run run =
                    checkpoints.resume(DataLoader.from(source).batchSize(8).build())) {
                assertThat(run.iterator().next().column("n").toLongArray()).containsExactly(0, 1, 2, 5);
            }
        }
    }
}
