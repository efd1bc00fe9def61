package dev.millrace.bench;

import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.xgboost.Matrices;
import dev.millrace.xgboost.Matrix;
import dev.millrace.xgboost.MatrixColumns;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import ml.dmlc.xgboost4j.LabeledPoint;
import ml.dmlc.xgboost4j.java.Booster;
import ml.dmlc.xgboost4j.java.DMatrix;
import ml.dmlc.xgboost4j.java.XGBoost;
import ml.dmlc.xgboost4j.java.XGBoostError;

/** Generates rows of 64 floats, builds a matrix of them by one route, and trains five rounds. Run each route in a process of its own. */
public final class XgboostBench {
    private static final int WIDTH = 64;
    private static final int BATCH_SIZE = 4096;

    private XgboostBench() {}

    /** {@code LABELED_POINTS} is XGBoost4J's own iterator. */
    public enum Route {
        LABELED_POINTS,
        ORDINARY,
        QUANTILE,
        EXTERNAL
    }

    /** The routes that are not quantile ones do their binning in the first round, so that is timed with the building too. */
    public static Map<String, Double> run(Route route, int rows, Path folder) {
        try {
            return measure(route, rows, folder);
        } catch (XGBoostError e) {
            throw new IllegalStateException(e);
        }
    }

    private static Map<String, Double> measure(Route route, int rows, Path folder) throws XGBoostError {
        Dataset<Row> generated = Dataset.inBulk(rows, XgboostBench::generate);
        Matrices matrices = Matrices.from(
                DataLoader.from(generated).batchSize(BATCH_SIZE).prefetch(4).build(),
                MatrixColumns.predicting("label"));
        Map<String, Double> figures = new LinkedHashMap<>();
        long start = System.nanoTime();
        DMatrix matrix = switch (route) {
            case LABELED_POINTS ->
                new DMatrix(
                        IntStream.range(0, rows).mapToObj(XgboostBench::point).iterator(), null);
            case ORDINARY -> matrices.ordinary();
            case QUANTILE -> matrices.quantile();
            case EXTERNAL -> matrices.externalMemory(folder);
        };
        try {
            figures.put("seconds to the matrix", (System.nanoTime() - start) / 1e9);
            Booster model = XGBoost.train(matrix, Map.of("objective", "binary:logistic"), 1, Map.of(), null, null);
            figures.put("seconds to the first tree", (System.nanoTime() - start) / 1e9);
            for (int round = 1; round < 5; round++) {
                model.update(matrix, round);
            }
            figures.put("seconds to five trees", (System.nanoTime() - start) / 1e9);
            figures.put("peak MiB", (double) (ProcessMemory.bytes("VmHWM") >> 20));
            model.dispose();
        } finally {
            if (matrix instanceof Matrix own) {
                own.close();
            }
            matrix.dispose();
        }
        return figures;
    }

    private static LabeledPoint point(int row) {
        float[] x = new float[WIDTH];
        return new LabeledPoint(fill(row, x, 0), WIDTH, null, x);
    }

    private static Rows generate(long[] rows) {
        float[] x = new float[rows.length * WIDTH];
        float[] labels = new float[rows.length];
        for (int i = 0; i < rows.length; i++) {
            labels[i] = fill(rows[i], x, i * WIDTH);
        }
        return Rows.of(Map.of("x", Tensor.of(x, rows.length, WIDTH), "label", labels));
    }

    /** Returns the label. */
    private static float fill(long row, float[] x, int at) {
        SplittableRandom random = new SplittableRandom(row);
        for (int i = 0; i < WIDTH; i++) {
            x[at + i] = random.nextFloat();
        }
        return x[at] > x[at + 1] ? 1 : 0;
    }
}
