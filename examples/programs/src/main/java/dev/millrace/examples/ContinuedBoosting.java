package dev.millrace.examples;

import static java.util.Objects.requireNonNull;

import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Run;
import dev.millrace.streams.StreamSource;
import dev.millrace.xgboost.Matrices;
import dev.millrace.xgboost.Matrix;
import dev.millrace.xgboost.MatrixColumns;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;
import ml.dmlc.xgboost4j.java.Booster;
import ml.dmlc.xgboost4j.java.XGBoost;
import ml.dmlc.xgboost4j.java.XGBoostError;

/** Adds a few trees for each window of an endless stream. */
public final class ContinuedBoosting {
    private static final int ROUNDS = 5;

    private ContinuedBoosting() {}

    public static void main(String[] args) throws XGBoostError {
        Iterable<Map<String, Object>> endless = () -> Stream.iterate(0, id -> id + 1)
                .map(id -> Map.<String, Object>of("shop", "s" + id % 5, "hour", id % 24, "clicked", id % 5 == 2))
                .iterator();
        AtomicInteger windows = new AtomicInteger();
        Booster model = run(
                DataLoader.from(StreamSource.of(endless)).batchSize(1000).build(),
                unused -> windows.incrementAndGet() < 4);
        System.out.println(model.getNumBoostedRound() + " trees from " + windows + " windows");
    }

    /**
     * Learns {@code clicked}, with each of the loader's batches as a window, until {@code goOn} says no. The first window fixes
     * the features and their categories. The model grows with each, so a real service starts a new one now and then.
     */
    public static Booster run(DataLoader windows, Predicate<Booster> goOn) throws XGBoostError {
        Map<String, Object> parameters = Map.of("objective", "binary:logistic", "max_depth", 4);
        MatrixColumns columns = MatrixColumns.predicting("clicked");
        Booster model = null;
        try (Run run = windows.open()) {
            for (Batch window : run) {
                var rows = DataLoader.from(Dataset.of(window.rows()))
                        .batchSize(window.size())
                        .build();
                try (Matrix matrix = Matrices.from(rows, columns).quantile()) {
                    columns = matrix.columns();
                    if (model == null) {
                        model = XGBoost.train(matrix, parameters, 0, Map.of(), null, null);
                        columns.saveIn(model);
                    }
                    for (int round = 0; round < ROUNDS; round++) {
                        model.update(matrix, model.getNumBoostedRound());
                    }
                }
                if (!goOn.test(model)) {
                    run.acknowledge(window);
                    break;
                }
            }
        }
        return requireNonNull(model, "the stream ended before its first window");
    }
}
