package dev.millrace.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.Model;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.Block;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import dev.millrace.gpu.Line.Point;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.streams.BadRecords;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.LongFunction;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whether a step that fails is the fault of its rows or of the model. */
class BlameTest {
    @TempDir
    Path folder;

    private final List<Long> blamed = new ArrayList<>();
    private final BadRecords noting =
            BadRecords.handle(bad -> blamed.add(bad.origin().offset()));

    private static Point at(double x, double y) {
        return new Point(new float[] {(float) x}, new float[] {(float) y});
    }

    private static Point onLine(long row) {
        double x = new SplittableRandom(row).nextGaussian();
        return at(x, 2 * x);
    }

    private static <T> LoaderBuilder<T> rows(long count, int batchSize, LongFunction<T> row) {
        return DataLoader.from(Dataset.byRow(count, row::apply)).batchSize(batchSize);
    }

    private static Model of(Block block) {
        Model model = Model.newInstance("model");
        model.setBlock(block);
        return model;
    }

    private static Optimizer adam() {
        return Optimizer.adam().optLearningRateTracker(Tracker.fixed(0.05f)).build();
    }

    private long train(int outputs, Loss loss, Optimizer optimizer, LoaderBuilder<?> rows) {
        try (Model model = of(Linear.builder().setUnits(outputs).build());
                OnlineTrainer trainer = Line.trainer(model, Line.config(loss, optimizer))
                        .checkpointEvery(1)
                        .open(folder)) {
            return trainer.train(rows.build()).rows();
        }
    }

    @Test
    void anOutlierThatIsAloneInTheFirstBatchAfterARestart_canBePassedOver() {
        var rows = rows(40, 1, row -> row == 20 ? at(1.7e12, 1) : onLine(row));
        for (int start = 0; start < 2; start++) {
            assertThatThrownBy(() -> train(1, Loss.l2Loss(), adam(), rows))
                    .isInstanceOf(DataException.class)
                    .hasMessageContaining("passingOver(\"row 20\")");
        }

        assertThat(train(1, Loss.l2Loss(), adam(), rows.badRecords(BadRecords.FAIL.passingOver("row 20"))))
                .isEqualTo(39);
    }

    @Test
    void aBurstOfBadLabelsRightAfterARestart_isSkipped() {
        var rows = rows(160, 32, row -> at((int) row % 2, row / 32 == 2 ? 7 : (int) row % 2));
        assertThatThrownBy(() -> train(2, Loss.softmaxCrossEntropyLoss(), adam(), rows))
                .hasMessageContaining("The label 7");

        assertThat(train(2, Loss.softmaxCrossEntropyLoss(), adam(), rows.badRecords(noting)))
                .isEqualTo(128);
        assertThat(blamed).isEqualTo(LongStream.range(64, 96).boxed().toList());
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 32})
    void aModelThatDiverges_hasNoRowBlamed_howeverOftenItIsStarted(int batchSize) {
        var rows = rows(20_000, batchSize, BlameTest::onLine).badRecords(noting);
        for (int start = 0; start < 3; start++) {
            assertThatThrownBy(() -> train(1, Loss.l2Loss(), Line.sgd(3).build(), rows))
                    .hasMessageContaining("lower learning rate");
        }

        assertThat(blamed).isEmpty();
    }

    @Test
    void aModelThatDiverges_hasNoRowBlamedForALengthThatItCanTake() {
        DataLoader sequences = rows(20_000, 1, row -> {
                    Point point = onLine(row);
                    return new Point(Arrays.copyOf(point.x(), row == 0 ? 1 : 2), point.y());
                })
                .badRecords(noting)
                .build();
        for (int start = 0; start < 3; start++) {
            try (Model model = of(new SequentialBlock()
                            .addSingleton(x -> x.sum(new int[] {1}, true))
                            .add(Linear.builder().setUnits(1).build()));
                    OnlineTrainer trainer = Line.trainer(model, Line.sgd(3).build())
                            .checkpointEvery(1)
                            .open(folder)) {
                assertThatThrownBy(() -> trainer.train(sequences)).hasMessageContaining("lower learning rate");
            }
        }

        assertThat(blamed).isEmpty();
    }

    @Test
    void anOutlierInTheVeryFirstStep_isFoundByTheOtherRows() {
        try (Model model = Line.withWeight(1)) {
            Line.trainer(model, adam())
                    .fit(
                            rows(4_000, 16, row -> row == 3 ? at(1e8, 1) : onLine(row))
                                    .badRecords(noting)
                                    .build(),
                            1);

            assertThat(blamed).containsExactly(3L);
            assertThat(Line.weight(model)).isCloseTo(2, Offset.offset(1e-3f));
        }
    }

    @Test
    void dataThatIsAllOnALargeScale_isLearned() {
        assertThat(train(1, Loss.l2Loss(), adam(), rows(64, 16, row -> at(1e6 + row, 1e9))))
                .isEqualTo(64);
    }

    @Test
    void anOddFirstRow_doesNotHaveAllOthersSkipped() {
        var rows = rows(200, 1, row -> row == 0 ? new Point(new float[2], new float[1]) : onLine(row));

        assertThatThrownBy(() -> train(1, Loss.l2Loss(), adam(), rows.badRecords(noting)))
                .hasMessageContaining("More rows have another shape than the 1 that the model has learned");
        assertThat(blamed).containsExactly(1L);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void aBatchThatLosesEveryRow_stillGivesItsCategoriesCodesInAReplay(int accumulate) {
        record Sale(String x, float[] y) {}
        DataLoader sales = rows(8, 1, row -> new Sale("shop " + row, new float[] {row == 2 ? Float.NaN : 1}))
                .columnType("x", ColumnType.category())
                .badRecords(noting)
                .build();
        Supplier<Model> models = () -> of(new SequentialBlock()
                .addSingleton(codes -> codes.toType(DataType.FLOAT32, false).reshape(-1, 1))
                .add(Linear.builder().setUnits(1).build()));
        try (Model model = models.get();
                Model replayed = models.get()) {
            long steps;
            try (OnlineTrainer trainer = Line.trainer(model, Line.sgd(0.01f).build())
                    .accumulate(accumulate)
                    .open(folder)) {
                steps = trainer.train(sales).steps();
            }
            Line.trainer(replayed, Line.sgd(0.01f).build())
                    .accumulate(accumulate)
                    .replay(sales, Checkpoint.open(Checkpoints.list(folder).get(0)), steps);

            assertThat(blamed).containsExactly(2L);
            assertThat(Line.weight(replayed)).isEqualTo(Line.weight(model));
        }
    }
}
