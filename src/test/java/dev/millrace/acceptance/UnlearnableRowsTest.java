package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.Model;
import ai.djl.ndarray.NDManager;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.BatchNorm;
import ai.djl.nn.norm.Dropout;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import dev.millrace.acceptance.Models.Point;
import dev.millrace.acceptance.Topics.Event;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.gpu.DeviceColumn;
import dev.millrace.gpu.DeviceOptions;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Journal;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.streams.BadRecord;
import dev.millrace.streams.BadRecords;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A row that decodes, and that the model still cannot learn, is one bad record. */
class UnlearnableRowsTest {
    private static final Map<String, Point> ODD = Map.of(
            "holds NaN", new Point(new float[] {Float.NaN, 2}, 1),
            "holds Infinity", new Point(new float[] {Float.POSITIVE_INFINITY, 2}, 1),
            "holds 1.0E38", new Point(new float[] {1e38f, 2}, 1),
            "holds -1.0E38", new Point(new float[] {-1e38f, 2}, 1),
            "is missing", new Point(null, 1),
            "shape", new Point(new float[] {1, 2, 3}, 1),
            "The label 7", new Point(new float[] {1, 2}, 7),
            "The label -1", new Point(new float[] {1, 2}, -1));

    @TempDir
    Path folder;

    private static LoaderBuilder<Point> pointsWith(String odd, long at) {
        return DataLoader.from(Dataset.byRow(41, id -> id == at ? ODD.get(odd) : Point.of(id)))
                .batchSize(10);
    }

    private static Model normalised() {
        return Models.of(new SequentialBlock()
                .add(Linear.builder().setUnits(4).build())
                .add(BatchNorm.builder().build())
                .add(Dropout.builder().optRate(0.25f).build())
                .add(Linear.builder().setUnits(2).build()));
    }

    private List<Long> journalled(long steps) {
        List<Long> offsets = new ArrayList<>();
        Journal.in(folder)
                .steps(1, steps)
                .forEach(step -> step.batches().forEach(batch -> batch.forEach(row -> offsets.add(row.offset()))));
        return offsets;
    }

    /** As the very first row, within a batch, and as a batch of its own. */
    static Stream<Arguments> oddRows() {
        return ODD.keySet().stream()
                .sorted()
                .flatMap(odd -> Stream.of(0, 23, 40)
                        // It might be a mask, and alone it leaves the loss and the statistics finite.
                        .filter(at -> at < 40 || !odd.equals("holds -1.0E38"))
                        .map(at -> Arguments.of(odd, at)));
    }

    @ParameterizedTest
    @MethodSource("oddRows")
    void itGoesToThePolicy_theOthersAreTrained_andReplayIsExact(String odd, int at) {
        List<BadRecord> bad = new ArrayList<>();
        DataLoader loader =
                pointsWith(odd, at).badRecords(BadRecords.handle(bad::add)).build();
        try (Model model = normalised();
                Model replayed = normalised()) {
            TrainingProgress end;
            try (OnlineTrainer trainer =
                    Models.classifying(model).accumulate(at == 23 ? 2 : 1).open(folder)) {
                end = trainer.train(loader);
            }
            Models.classifying(replayed)
                    .replay(loader, Checkpoint.open(Checkpoints.list(folder).get(0)), end.steps());

            assertThat(bad).singleElement().satisfies(record -> {
                assertThat(record.origin().offset()).isEqualTo(at);
                assertThat(record.cause())
                        .hasMessageStartingWith("row " + at + ": ")
                        .hasMessageContaining(odd.equals("shape") && at == 40 ? "(3)" : odd);
            });
            assertThat(List.of(end.rows(), end.loader().rows(), end.loader().badRecords()))
                    .containsExactly(40L, 40L, 1L);
            assertThat(journalled(end.steps()))
                    .isEqualTo(LongStream.range(0, 41)
                            .filter(id -> id != at)
                            .boxed()
                            .toList());
            assertThat(end.running().get("loss")).isFinite();
            assertThat(Models.weights(model))
                    .isEqualTo(Models.weights(replayed))
                    .doesNotContain(Float.NaN);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"holds NaN", "holds 1.0E38", "The label 7"})
    void aModulesStatistics_neverTakeItIn(String odd) {
        DataLoader clean = pointsWith(odd, 23)
                .filter(point -> !point.equals(ODD.get(odd)))
                .batchSize(7)
                .build();
        try (Model model = OnlineTrainerTest.torchScript();
                Model expected = OnlineTrainerTest.torchScript()) {
            var end = Models.classifying(model)
                    .fit(
                            pointsWith(odd, 23)
                                    .batchSize(7)
                                    .badRecords(BadRecords.skip(1))
                                    .build(),
                            1);

            assertThat(end.running())
                    .isEqualTo(Models.classifying(expected).fit(clean, 1).running());
        }
    }

    @Test
    void underFail_theErrorSaysHowToPassOverIt_andARestartKeepsTheStep() {
        DataLoader strict = pointsWith("holds NaN", 23).build();
        for (int start = 0; start < 2; start++) {
            try (Model model = Models.network();
                    OnlineTrainer trainer = Models.classifying(model).open(folder)) {
                assertThatThrownBy(() -> trainer.train(strict))
                        .isInstanceOf(DataException.class)
                        .hasMessageContainingAll("at step 3", "BadRecords.FAIL.passingOver(\"row 23\")");
            }
        }
        Checkpoints.open(folder).close();
        assertThat(Journal.in(folder).batches(strict, 3).get(0).column("x").toFloatArray()[6])
                .isNaN();

        var builder = pointsWith("holds NaN", 23);
        DataLoader loader =
                builder.badRecords(BadRecords.FAIL.passingOver("row 23")).build();
        try (Model model = Models.network();
                OnlineTrainer trainer = Models.classifying(model).open(folder)) {
            assertThat(trainer.train(loader).rows()).isEqualTo(40);
        }
        assertThat(Journal.in(folder).batches(loader, 3).get(0).size()).isEqualTo(9);
        assertThat(Journal.in(folder.resolve("failed-000000000003"))
                        .batches(loader, 3)
                        .get(0)
                        .size())
                .isEqualTo(10);
    }

    @Test
    void passingOver_isForThatRecordAlone_whereverItFails() {
        Supplier<LoaderBuilder<Event>> twoBad = () -> DataLoader.from(Dataset.byRow(10, Event::new))
                .map(event -> new Event(event.id() + 0 / (event.id() % 5 - 2)));

        assertThatThrownBy(() -> Topics.drain(twoBad.get())).hasMessageEndingWith("passingOver(\"row 2\"))");
        assertThatThrownBy(() -> Topics.drain(twoBad.get().badRecords(BadRecords.FAIL.passingOver("row 2"))))
                .hasCauseInstanceOf(ArithmeticException.class)
                .hasMessageEndingWith("passingOver(\"row 2\", \"row 7\"))");
        assertThat(Topics.drain(twoBad.get().badRecords(BadRecords.FAIL.passingOver("row 2", "row 3", "row 7"))))
                .containsExactly(0L, 1L, 3L, 4L, 5L, 6L, 8L, 9L);
    }

    @Test
    void theCommand_showsTheOptionThatPassesOverIt() {
        String topic = Topics.create(1, 0);
        Topics.BROKER.produce(
                topic,
                LongStream.range(0, 200)
                        .mapToObj(id -> "{\"x\":%d,\"y\":%d}"
                                .formatted(id % 5, id == 81 ? 7 : id % 2)
                                .getBytes(UTF_8))
                        .toList());
        List<Object> train = new ArrayList<>(List.of(
                "train",
                "kafka://" + Topics.BROKER.bootstrap() + "/" + topic,
                "--label=y",
                "--classes=2",
                "--checkpoint=" + folder,
                "--until-end",
                "--json"));
        String origin = "topic " + topic + ", partition 0, offset 81";

        assertThat(Launcher.call(train.toArray()).err().strip())
                .endsWith("run again with --pass-over '" + origin + "'");
        train.addAll(List.of("--pass-over", origin));
        assertThat(Launcher.call(train.toArray()).last().get("rowsTrained").asLong())
                .isEqualTo(199);
    }

    @Test
    void aModelThatDiverges_isNotBlamedOnItsRows() {
        var config = Models.config(
                Loss.l2Loss(),
                Optimizer.sgd().setLearningRateTracker(Tracker.fixed(1e3f)).build());
        List<BadRecord> bad = new ArrayList<>();
        DataLoader loader = DataLoader.from(Dataset.byRow(400, Point::of))
                .batchSize(10)
                .badRecords(BadRecords.handle(bad::add))
                .build();
        try (Model model = Models.of(Linear.builder().setUnits(2).build())) {
            assertThatThrownBy(() -> OnlineTrainer.of(model, config)
                            .inputs("x")
                            .labels("x")
                            .fit(loader, 1))
                    .isInstanceOf(IllegalStateException.class)
                    .hasMessageContaining("lower learning rate");
        }
        assertThat(bad).isEmpty();
    }

    record Reading(float[] x, float[] y) {}

    @ParameterizedTest
    @CsvSource({"1.7e12, 1, l2", "1e7, 1, l2", "1, 1.7e12, l2", "1, 7, sigmoid"})
    void aFiniteRowThatWouldRuinTheModel_isBadToo(float x, float y, String loss) {
        List<Origin> bad = new ArrayList<>();
        DataLoader loader = DataLoader.from(Dataset.byRow(
                        60,
                        id -> new Reading(new float[] {id == 33 ? x : id % 2}, new float[] {id == 33 ? y : id % 2})))
                .batchSize(10)
                .badRecords(BadRecords.handle(record -> bad.add(record.origin())))
                .build();
        var config = Models.config(
                loss.equals("l2") ? Loss.l2Loss() : Loss.sigmoidBinaryCrossEntropyLoss(),
                Optimizer.adam().build());
        try (Model model = Models.of(Linear.builder().setUnits(1).build())) {
            OnlineTrainer.of(model, config).inputs("x").labels("y").fit(loader, 1);
        }

        assertThat(bad).map(Origin::offset).containsExactly(33L);
    }

    @Test
    void replay_givesABatchFunctionTheRowsThatItHad() {
        DataLoader loader = pointsWith("The label 7", 23)
                .mapBatches(rows -> {
                    var columns = rows.columns();
                    long[] sums = new long[rows.size()];
                    Arrays.fill(
                            sums,
                            Arrays.stream(rows.column("label").toLongArray()).sum());
                    columns.put("sum", sums);
                    return columns;
                })
                .badRecords(BadRecords.skip(1))
                .build();
        List<Batch> trained = new ArrayList<>();
        try (Model model = Models.network();
                OnlineTrainer trainer = Models.classifying(model)
                        .counters(batch -> Map.of("batches", trained.add(batch) ? 1L : 0L))
                        .open(folder)) {
            trainer.train(loader);
        }

        assertThat(Journal.in(folder).batches(loader, 3).get(0).rows())
                .hasSize(9)
                .isEqualTo(trained.get(2).rows());
    }

    @Test
    void inALoop_aRowWithNoFormAsANamedArray_isBad_andUnderFailIsNeverAcknowledged() {
        var named = DeviceOptions.of(DeviceColumn.of("x"), DeviceColumn.of("label"));
        try (NDManager manager = NDManager.newBaseManager()) {
            try (var batches = DeviceBatches.open(
                    pointsWith("shape", 20).badRecords(BadRecords.skip(1)).build(), manager, named)) {
                assertThat(batches).map(batch -> batch.rows().size()).containsExactly(10, 10, 9, 10, 1);
            }
            try (var batches = DeviceBatches.open(pointsWith("is missing", 3).build(), manager, named)) {
                Iterator<DeviceBatch> loop = batches.iterator();
                assertThatThrownBy(loop::hasNext).hasMessageContainingAll("row 3", "passingOver");
                assertThatThrownBy(loop::hasNext).hasMessageContaining("row 3");
                assertThat(batches.run().state().steps()).isZero();
            }
        }
    }
}
