package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.dataset.Batch;
import ai.djl.translate.TranslateException;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.Tensor;
import java.io.IOException;
import java.util.Map;

/** Rows of 64 floats and a label in memory, shuffled, in batches of 256. */
public final class TensorsBench {
    private TensorsBench() {}

    public static Map<String, Race.Rate> run(int rows, int passes) {
        Table table = Table.random(rows, 64);
        var dataset = Dataset.ofColumns(Map.of("x", Tensor.of(table.x(), rows, table.width()), "label", table.y()));
        var loader =
                DataLoader.from(dataset).shuffle(0).batchSize(Passes.BATCH_SIZE).build();

        try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                DeviceBatches batches = DeviceBatches.open(loader, manager)) {
            Passes.verify(loader, manager, "x", table.checksum());
            ArrayDataset baseline = new ArrayDataset.Builder()
                    .setData(manager.create(table.x(), new Shape(rows, table.width())))
                    .optLabels(manager.create(table.y()))
                    .setSampling(Passes.BATCH_SIZE, true)
                    .build();
            return new Race(rows, passes)
                    .enter("millrace", () -> Passes.touchEach(batches, "x"))
                    .enter("djl-array-dataset", () -> pass(baseline, manager))
                    .run();
        }
    }

    private static long pass(ArrayDataset dataset, NDManager manager) {
        long rows = 0;
        try {
            for (Batch batch : dataset.getData(manager)) {
                try (batch) {
                    rows += Passes.touch(
                            batch.getData().head(), batch.getLabels().head());
                }
            }
        } catch (IOException | TranslateException e) {
            throw new IllegalStateException(e);
        }
        return rows;
    }
}
