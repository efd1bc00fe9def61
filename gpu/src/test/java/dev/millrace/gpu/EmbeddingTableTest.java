package dev.millrace.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Model;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.Trainer;
import ai.djl.training.loss.Loss;
import dev.millrace.features.Encoding;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EmbeddingTableTest {
    private static final EmbeddingOptions NARROW = EmbeddingOptions.DEFAULT.width(2);

    @AutoClose
    final Model model = Model.newInstance("table");

    @TempDir
    Path folder;

    private EmbeddingTable table(EmbeddingOptions options) {
        EmbeddingTable table = new EmbeddingTable(options);
        model.setBlock(table);
        return table;
    }

    /** Each occurrence of an id gives its row the gradient (-1, -1) in the summed loss. */
    private static TrainerBuilder raising(Model model) {
        Loss minusSum = new Loss("minus sum") {
            @Override
            public NDArray evaluate(NDList labels, NDList rows) {
                return rows.head().sum(new int[] {1}).mean().neg();
            }
        };
        return OnlineTrainer.of(model, Line.config(minusSum, Line.sgd(1).build()))
                .inputs("id");
    }

    private static DataLoader batches(int size, long... ids) {
        return DataLoader.from(Dataset.ofColumns(Map.of("id", ids)))
                .batchSize(size)
                .build();
    }

    @Test
    void aStep_movesOnlyItsOwnRows_byAdagrad() {
        EmbeddingTable table = table(NARROW);
        raising(model).fit(batches(3, 7, Long.MAX_VALUE, Encoding.NO_ID), 1);
        float[] before = table.row(7).orElseThrow();
        float[] other = table.row(Long.MAX_VALUE).orElseThrow();

        raising(model).fit(batches(4, 7, 7, 7, 8), 1);

        assertThat(table.row("7").orElseThrow()[1] - before[1])
                .isCloseTo((float) (0.25 * 3 / Math.sqrt(1 + 1 + 9)), within(1e-6f));
        assertThat(table.row(Long.MAX_VALUE).orElseThrow()).isEqualTo(other);
        assertThat(table.size()).isEqualTo(3);
        assertThat(table.row("007")).isEmpty();
    }

    @Test
    void anId_isAdmittedAtItsCount_andExpiresWhenUnused() {
        EmbeddingTable table = table(NARROW.admitAfter(3).expireAfter(4));
        List<Long> sizes = new ArrayList<>();

        raising(model)
                .onStep(progress -> sizes.add(table.size()))
                .fit(batches(2, 1, 1, 1, 2, 2, 3, 2, 4, 2, 5, 2, 6, 2, 7), 1);

        assertThat(sizes).containsExactly(0L, 1L, 1L, 2L, 2L, 1L, 1L, 1L);
        assertThat(table.row(2)).isPresent();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void endlessNewIds_stayWithinTheBudget_andOneInUseIsKept(int admitAfter) {
        EmbeddingTable table = table(NARROW.memory(1 << 20).admitAfter(admitAfter));
        LongSummaryStatistics bytes = new LongSummaryStatistics();

        raising(model)
                .onStep(progress -> bytes.accept(table.bytes()))
                .fit(
                        batches(
                                2000,
                                LongStream.range(0, 400_000)
                                        .map(row -> row % 1000 == 0 ? -1 : row / 2)
                                        .toArray()),
                        1);

        assertThat(bytes.getMax()).isBetween(600_000L, 1L << 20);
        assertThat(table.row(-1).orElseThrow()[0]).as("never started again").isGreaterThan(5);
        assertThat(table.row(199_999)).isPresent();
        assertThat(table.row(1)).isEmpty();
    }

    @Test
    void aFrozenTable_staysAsItIs_andDjlsTrainerIsRefused() {
        EmbeddingTable table = new EmbeddingTable(NARROW);
        model.setBlock(new SequentialBlock()
                .add(table)
                .add(Linear.builder().setUnits(2).build()));
        raising(model).fit(batches(1, 1), 1);
        float[] before = table.row(1).orElseThrow();
        try (Trainer djls =
                model.newTrainer(Line.config(Loss.l2Loss(), Line.sgd(1).build()))) {
            assertThatThrownBy(() -> djls.forward(new NDList(djls.getManager().create(new long[] {1}))))
                    .hasMessageContaining("train with OnlineTrainer");
        }

        table.freezeParameters(true);
        raising(model).fit(batches(1, 1, 2), 1);

        assertThat(table.row(1).orElseThrow()).isEqualTo(before);
        assertThat(table.size()).isOne();
    }

    @Test
    void aCheckpoint_fitsASmallerBudget_butNoOtherWidth_andAClosedTableThrows() {
        EmbeddingTable large = table(NARROW);
        DataLoader ids = batches(1000, LongStream.range(0, 60_000).toArray());
        try (OnlineTrainer trainer = raising(model).open(folder)) {
            trainer.train(ids);
        }
        model.close();
        assertThatThrownBy(large::size).hasMessageContaining("closed");

        try (Model smaller = Model.newInstance("smaller");
                Model wider = Model.newInstance("wider")) {
            wider.setBlock(new EmbeddingTable(NARROW.width(3)));
            assertThatThrownBy(() -> raising(wider).open(folder)).hasMessageContaining("another model");
            EmbeddingTable table = new EmbeddingTable(NARROW.memory(1 << 20));
            smaller.setBlock(table);
            try (OnlineTrainer trainer = raising(smaller).open(folder)) {
                assertThat(table.size()).isEqualTo(60_000);
                trainer.train(ids, 2);
            }
            assertThat(table.bytes()).isLessThan(1 << 20);
        }
    }
}
