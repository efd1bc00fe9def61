package dev.millrace.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.metric.Metrics;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.EasyTrain;
import ai.djl.training.Trainer;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.listener.TrainingListener;
import ai.djl.training.listener.TrainingListenerAdapter;
import ai.djl.training.loss.Loss;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.OrderedResults;
import dev.millrace.loaders.Placement;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.StreamSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class DjlDatasetTest {
    private static Trainer trainer(Model model, List<String> seen) {
        model.setBlock(Linear.builder().setUnits(1).build());
        Trainer trainer = model.newTrainer(new DefaultTrainingConfig(Loss.l2Loss())
                .optDevices(Engine.getInstance().getDevices(1))
                .addTrainingListeners(TrainingListener.Defaults.logging())
                .addTrainingListeners(new TrainingListenerAdapter() {
                    @Override
                    public void onTrainingBatch(Trainer unused, BatchData data) {
                        seen.add(data.getBatch().getIndices() + " "
                                + data.getBatch().getProgress() + "/"
                                + data.getBatch().getProgressTotal());
                    }
                }));
        trainer.setMetrics(new Metrics());
        trainer.initialize(new Shape(1, 1));
        return trainer;
    }

    private static List<String> fit(LoaderBuilder<Long> ids, long steps, int epochs) throws Exception {
        List<String> seen = new ArrayList<>();
        DjlDataset dataset = DjlDataset.of(ids.map(id -> Map.of("x", new float[] {id}, "y", 1f))
                        .batchSize(2)
                        .build())
                .data("x")
                .labels("y")
                .stepsInEpoch(steps);
        try (Model model = Model.newInstance("line");
                Trainer trainer = trainer(model, seen)) {
            EasyTrain.fit(trainer, epochs, dataset, null);
        }
        assertThatThrownBy(dataset.run().orElseThrow()::iterator).hasMessageContaining("closed");
        return seen;
    }

    @Test
    void fit_takesBoundedAndEndlessLoaders_andClosesThemWithTheTrainer() throws Exception {
        Iterable<Long> endless = () -> LongStream.iterate(0, id -> id + 1).iterator();

        assertThat(fit(DataLoader.from(Dataset.byRow(3, id -> id)), Long.MAX_VALUE, 2))
                .containsExactly("[0, 1] 0/2", "[2] 1/2", "[0, 1] 0/2", "[2] 1/2");
        assertThat(fit(DataLoader.from(Dataset.byRow(3, id -> id)).filter(id -> id > 0), Long.MAX_VALUE, 1))
                .containsExactly("[1] 0/0", "[2] 1/0");
        assertThat(fit(DataLoader.from(StreamSource.of(endless)), 2, 2))
                .containsExactly("[0, 1] 0/2", "[2, 3] 1/2", "[4, 5] 0/2", "[6, 7] 1/2");
        assertThat(fit(DataLoader.from(Dataset.byRow(2, id -> id)), 1, 2)).containsExactly("[0, 1] 0/1", "[0, 1] 0/1");
    }

    @Test
    void aBatch_isSplitIntoTheSlicesThatWereCopiedAhead_andClosesTwice() {
        Device[] two = {Device.cpu(), Device.cpu()};
        try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                DjlDataset dataset = DjlDataset.of(
                                DataLoader.from(Dataset.byRow(3, id -> id)).build())
                        .data("value")
                        .options(DeviceOptions.DEFAULT.across(two))) {
            var batch = dataset.getData(manager).iterator().next();

            assertThat(batch.split(two, false))
                    .extracting(slice -> slice.getData().head().toLongArray())
                    .containsExactly(new long[] {0}, new long[] {1, 2});
            batch.close();
            batch.close();
            assertThatThrownBy(batch::getData).hasMessageContaining("was freed");
        }
    }

    @Test
    void aDjlDataset_isReadWithItsPipeline_andPredictionsGoBackInOrder() throws Exception {
        try (NDManager manager = NDManager.newBaseManager(Device.cpu())) {
            ArrayDataset arrays = new ArrayDataset.Builder()
                    .setData(manager.arange(10f).reshape(10, 1))
                    .optLabels(manager.arange(10))
                    .addTransform(array -> array.mul(2))
                    .setSampling(1, false)
                    .build();
            int before = manager.getManagedArrays().size();
            DataLoader loader = DataLoader.from(DjlDataset.rowsOf(arrays))
                    .shuffle(3)
                    .batchSize(3)
                    .build();
            OrderedResults<Row> predictions = new OrderedResults<>();

            for (int rank = 0; rank < 3; rank++) {
                try (var batches = DeviceBatches.open(
                        Loaders.forRank(
                                loader,
                                Placement.of(new Topology(rank, 3), Stage.PREDICT)
                                        .withFiller()),
                        manager)) {
                    batches.forEach(batch -> predictions.add(
                            batch.host(),
                            Rows.of(Map.of("score", batch.get("data").flatten().add(batch.get("label"))))));
                }
            }

            assertThat(predictions.inOrder())
                    .map(row -> row.getLong("score"))
                    .isEqualTo(LongStream.range(0, 10).map(id -> 3 * id).boxed().toList());
            assertThat(manager.getManagedArrays()).hasSize(before);
        }
    }

    @Test
    void theRowsOfASplit_areItsOwn_inAnyOrderAndBatchSize() throws Exception {
        try (NDManager manager = NDManager.newBaseManager(Device.cpu())) {
            var whole = new ArrayDataset.Builder()
                    .setData(manager.arange(20f).reshape(20, 1))
                    .optLabels(manager.arange(20))
                    .setSampling(4, true)
                    .build();
            for (var part : List.of(whole.randomSplit(13, 7)[0], whole.subDataset(5, 12), whole)) {
                List<Long> expected = new ArrayList<>();
                for (long row = 0; row < part.size(); row++) {
                    expected.add(
                            (long) part.get(manager, row).getLabels().head().getInt());
                }
                for (int size : new int[] {1, 4}) {
                    List<Long> labels = new ArrayList<>();
                    try (Run run = DataLoader.from(DjlDataset.rowsOf(part))
                            .batchSize(size)
                            .build()
                            .open()) {
                        run.forEach(batch -> batch.rows().forEach(row -> labels.add(row.getLong("label"))));
                    }
                    assertThat(labels).isEqualTo(expected);
                }
            }
        }
    }
}
