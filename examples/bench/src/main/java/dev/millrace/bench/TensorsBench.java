package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.dataset.ArrayDataset;
import ai.djl.training.dataset.RandomAccessDataset;
import ai.djl.translate.TranslateException;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.Tensor;
import dev.millrace.sampling.Sampler;
import java.io.IOException;
import java.util.Arrays;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

/** Rows of 64 floats and a label in memory, shuffled, in batches of 256. */
public final class TensorsBench {
    private static final int WIDTH = 64;

    private TensorsBench() {}

    record Sample(float[] x, long label) {}

    /** The rows as columns. */
    public static Map<String, Race.Rate> run(int rows, Race.Plan plan) {
        Table table = Table.random(rows, WIDTH);
        return race(table, loader(table), plan, (race, manager) -> {
            ArrayDataset baseline = new ArrayDataset.Builder()
                    .setData(manager.create(table.x(), new Shape(rows, WIDTH)))
                    .optLabels(manager.create(table.y()))
                    .setSampling(Passes.BATCH_SIZE, true)
                    .build();
            race.enter("djl-array-dataset", () -> pass(baseline, manager)).limit("memory-copy", gather(table));
        });
    }

    /** The rows from a user's dataset, one call for each. */
    public static Map<String, Race.Rate> byRow(int rows, Race.Plan plan) {
        Table table = Table.random(rows, WIDTH);
        LongFunction<Sample> row = index -> new Sample(
                Arrays.copyOfRange(table.x(), (int) index * WIDTH, (int) (index + 1) * WIDTH), table.y()[(int) index]);
        var loader = DataLoader.from(Dataset.byRow(rows, row::apply))
                .shuffle(0)
                .batchSize(Passes.BATCH_SIZE)
                .build();
        RowByRow baseline = new RowByRow(rows, Passes.BATCH_SIZE, (manager, index) -> {
            Sample sample = row.apply(index);
            return new ai.djl.training.dataset.Record(
                    new NDList(manager.create(sample.x)), new NDList(manager.create(sample.label)));
        });
        return race(
                table,
                loader,
                plan,
                (race, manager) -> race.enter("djl-random-access-dataset", () -> pass(baseline, manager))
                        .limit("memory-copy", gather(table)));
    }

    static DataLoader loader(Table table) {
        return DataLoader.from(
                        Dataset.ofColumns(Map.of("x", Tensor.of(table.x(), table.rows(), WIDTH), "label", table.y())))
                .shuffle(0)
                .batchSize(Passes.BATCH_SIZE)
                .build();
    }

    private static Map<String, Race.Rate> race(
            Table table, DataLoader loader, Race.Plan plan, BiConsumer<Race, NDManager> others) {
        try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                DeviceBatches batches = DeviceBatches.open(loader, manager)) {
            Passes.verify(loader, manager, "x", table.checksum());
            Race race = new Race(table.rows(), plan).enter("millrace", () -> Passes.touchEach(batches, "x"));
            others.accept(race, manager);
            return race.run();
        }
    }

    /** Copies the rows in a prepared random order into one buffer for each core. */
    private static LongSupplier gather(Table table) {
        int[] order = new int[table.rows()];
        var indices = Sampler.shuffled(order.length, 0).indices(0);
        Arrays.setAll(order, unused -> (int) indices.nextLong());
        int cores = Runtime.getRuntime().availableProcessors();
        return () -> IntStream.range(0, cores)
                .parallel()
                .mapToLong(core -> {
                    float[] x = new float[Passes.BATCH_SIZE * WIDTH];
                    long[] y = new long[Passes.BATCH_SIZE];
                    long count = 0;
                    for (int i = core; i < order.length; i += cores, count++) {
                        int at = (int) count % Passes.BATCH_SIZE;
                        System.arraycopy(table.x(), order[i] * WIDTH, x, at * WIDTH, WIDTH);
                        y[at] = table.y()[order[i]];
                    }
                    return Passes.checksum(x, y) == 1 ? 0 : count;
                })
                .sum();
    }

    private static long pass(RandomAccessDataset dataset, NDManager manager) {
        long rows = 0;
        try {
            for (ai.djl.training.dataset.Batch batch : dataset.getData(manager)) {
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
