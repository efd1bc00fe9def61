package dev.millrace.bench;

import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.TableModel;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.LongStream;

/** The time of a step of the default network, on 1,024 rows with three ids each, once its tables hold few ids or many. */
final class TablesBench {
    private static final int BATCH_SIZE = 1024;
    private static final int STEPS = 500;
    private static final List<String> IDS = List.of("user_id", "item_id", "page_id");

    private TablesBench() {}

    /** The ids are drawn evenly, which is the worst case for the processor's cache. */
    static Map<String, Double> run(int passes) {
        FeaturePlan plan = FeaturePlan.predicting("clicked");
        Features features = events(100_000, 1000, false).fit(plan);
        Map<String, Double> figures = new LinkedHashMap<>();
        try (TableModel few = filled(features, 100_000);
                TableModel many = filled(features, 10_000_000)) {
            double[][] millis = new double[2][passes];
            for (int pass = 0; pass < passes; pass++) {
                millis[0][pass] = step(few, 100_000);
                millis[1][pass] = step(many, 10_000_000);
            }
            Arrays.stream(millis).forEach(Arrays::sort);
            figures.put("100,000 ids, ms", millis[0][passes / 2]);
            figures.put("10,000,000 ids, ms", millis[1][passes / 2]);
            figures.put("ratio", millis[1][passes / 2] / millis[0][passes / 2]);
        }
        return figures;
    }

    private static TableModel filled(Features features, int ids) {
        TableModel model = TableModel.create(features);
        model.trainer().fit(events(ids / IDS.size(), ids, true), 1);
        return model;
    }

    private static double step(TableModel model, int ids) {
        DataLoader rows = events(STEPS * BATCH_SIZE, ids, false);
        long start = System.nanoTime();
        model.trainer().fit(rows, 1);
        return (System.nanoTime() - start) / 1e6 / STEPS;
    }

    private static DataLoader events(int rows, int ids, boolean eachOnce) {
        SplittableRandom random = new SplittableRandom(System.nanoTime());
        Map<String, Object> columns = new LinkedHashMap<>();
        IDS.forEach(name -> columns.put(
                name, (eachOnce ? LongStream.range(0, rows) : random.longs(rows, 0, ids / IDS.size())).toArray()));
        columns.put("price", random.doubles(rows).toArray());
        columns.put("clicked", random.longs(rows, 0, 2).toArray());
        return DataLoader.from(Dataset.ofColumns(columns)).batchSize(BATCH_SIZE).build();
    }
}
