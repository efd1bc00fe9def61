package dev.millrace.xgboost;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import akka.actor.ActorSystem;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Vocabulary;
import dev.millrace.streams.StreamSource;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import ml.dmlc.xgboost4j.java.Booster;
import ml.dmlc.xgboost4j.java.DMatrix;
import ml.dmlc.xgboost4j.java.XGBoost;
import ml.dmlc.xgboost4j.java.XGBoostError;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

class MatricesTest {
    private static final MatrixColumns COLUMNS = MatrixColumns.predicting("y");
    private static final ActorSystem SYSTEM = ActorSystem.create("xgboost");

    @TempDir
    Path folder;

    enum Kind {
        ORDINARY,
        QUANTILE,
        EXTERNAL
    }

    /** A page for each batch, so that XGBoost sees them as they are. */
    private Matrix build(Kind kind, Matrices matrices) {
        return switch (kind) {
            case ORDINARY -> matrices.ordinary();
            case QUANTILE -> matrices.pageBytes(1).quantile();
            case EXTERNAL -> matrices.pageBytes(1).externalMemory(folder);
        };
    }

    private Matrix build(Kind kind, DataLoader loader, MatrixColumns columns) {
        return build(kind, Matrices.from(loader, columns));
    }

    private static DataLoader batches(List<?> rows, int... sizes) {
        int[] ends = sizes.clone();
        Arrays.parallelPrefix(ends, Integer::sum);
        return DataLoader.from(Dataset.of(rows))
                .actorSystem(SYSTEM)
                .batchSampler(epoch -> IntStream.range(0, ends.length)
                        .mapToObj(i ->
                                LongStream.range(ends[i] - sizes[i], ends[i]).toArray())
                        .iterator())
                .build();
    }

    private static Booster train(DMatrix matrix) throws XGBoostError {
        return XGBoost.train(matrix, Map.of("max_depth", 3), 4, Map.of(), null, null);
    }

    private static void assertSame(DMatrix actual, DMatrix expected) throws XGBoostError {
        float[][] predictions = train(actual).predict(actual);

        assertThat(predictions).isDeepEqualTo(train(expected).predict(expected));
        assertThat(Arrays.stream(predictions).map(row -> row[0]).distinct()).hasSizeGreaterThan(1);
        assertThat(actual.nonMissingNum()).isEqualTo(expected.nonMissingNum());
        assertThat(actual.getQuantileCut().getIndptr())
                .isEqualTo(expected.getQuantileCut().getIndptr());
        assertThat(actual.getQuantileCut().getValues())
                .isEqualTo(expected.getQuantileCut().getValues());
    }

    private static List<Map<String, Object>> rowsOf(Object x, Object... labels) {
        return Stream.of(labels).map(y -> Map.of("x", x, "y", y)).toList();
    }

    @Test
    void aLabelThatCouldChangeItsMeaning_isRefused() throws XGBoostError {
        var pets = DataLoader.from(Dataset.of(rowsOf(1, "dog", "cat")));

        assertThatThrownBy(() -> build(Kind.ORDINARY, batches(rowsOf(1, Instant.EPOCH), 1), COLUMNS))
                .hasMessageContaining("holds times");
        assertThatThrownBy(() -> build(
                        Kind.ORDINARY,
                        pets.columnType("y", ColumnType.category()).build(),
                        COLUMNS))
                .hasMessageContaining("frozen Vocabulary");
        try (Matrix matrix = build(
                Kind.ORDINARY,
                pets.columnType(
                                "y",
                                new ColumnType.Category(
                                        Vocabulary.of("cat", "dog").freeze()))
                        .build(),
                COLUMNS)) {
            assertThat(matrix.getLabel()).containsExactly(1, 0);
        }
    }

    @Test
    void queriesAsBytes_largeWholeNumbers_andDeclaredCategories_areRead() throws XGBoostError {
        var rows = IntStream.range(0, 6)
                .mapToObj(i ->
                        Map.of("query", new byte[] {(byte) (i / 3)}, "shop", i % 2, "y", 1_700_000_000_123_456_789L))
                .toList();
        var loader = DataLoader.from(Dataset.of(rows))
                .columnType("shop", ColumnType.category())
                .build();

        try (Matrix matrix = Matrices.from(loader, COLUMNS.group("query"))
                        .maxBins(16)
                        .quantile();
                Matrix alike = Matrices.like(matrix, loader).quantile()) {
            assertThat(alike.getGroup()).containsExactly(0, 3, 6);
            assertThat(alike.getLabel()).containsOnly((float) 1_700_000_000_123_456_789L);
            assertThat(alike.getFeatureTypes()).containsExactly("c");
        }
    }

    @ParameterizedTest
    @EnumSource
    void denseSparseAndGappyBatches_equalTheirConcatenation(Kind kind) throws XGBoostError {
        Random random = new Random(1);
        float[] all = new float[896 * 16];
        float[] labels = new float[896];
        List<Map<String, Object>> rows = new ArrayList<>();
        for (int row = 0; row < 896; row++) {
            float[] x = new float[16];
            for (int i = 0; i < 16; i++) {
                x[i] = random.nextDouble() < (row < 128 ? 0 : row < 384 ? 0.5 : 0.9) ? Float.NaN : random.nextFloat();
            }
            System.arraycopy(x, 0, all, 16 * row, 16);
            labels[row] = random.nextFloat();
            int[] stored =
                    IntStream.range(0, 16).filter(i -> !Float.isNaN(x[i])).toArray();
            rows.add(Map.of(
                    "y",
                    labels[row],
                    "x",
                    row >= 128 && row < 384
                            ? SparseVector.of(
                                    16,
                                    stored,
                                    Arrays.stream(stored).mapToDouble(i -> x[i]).toArray())
                            : x));
        }
        DMatrix stock = new DMatrix(all, 896, 16, Float.NaN);
        stock.setLabel(labels);

        try (Matrix matrix = build(kind, batches(rows, 128, 256, 512), COLUMNS)) {
            assertSame(matrix, stock);
        }
        assertThat(folder).isEmptyDirectory();
    }

    @ParameterizedTest
    @EnumSource
    void batchesOfAnySize_addUp_withTheirWeightsAndMargins(Kind kind) throws XGBoostError {
        var rows = IntStream.range(0, 1792)
                .mapToObj(i -> Map.of("x", new float[16], "y", i, "w", 2 * i, "m", -i))
                .toList();
        try (Matrix matrix =
                build(kind, batches(rows, 512, 256, 1024), COLUMNS.weight("w").baseMargin("m"))) {
            assertThat(matrix.rowNum()).isEqualTo(1792);
            assertThat(matrix.getFeatureNames()).hasSize(16).endsWith("x_15");
            assertThat(matrix.nonMissingNum()).isEqualTo(1792 * 16);
            assertThat(List.of(matrix.getLabel()[1791], matrix.getWeight()[600], matrix.getBaseMargin()[800]))
                    .containsExactly(1791f, 1200f, -800f);
        }
    }

    @ParameterizedTest
    @EnumSource
    void categoriesThatTurnIntoNumbers_areAnError(Kind kind) {
        List<Map<String, Object>> rows = IntStream.range(0, 8)
                .mapToObj(row -> IntStream.range(0, 12)
                        .boxed()
                        .collect(Collectors.toMap(
                                i -> "c%02d".formatted(i), i -> row >= 4 && i >= 6 ? (Object) 0.5 : "v" + row)))
                .toList();

        assertThatThrownBy(() -> build(kind, batches(rows, 4, 4), MatrixColumns.unlabelled()))
                .hasMessageContainingAll("feature types are inconsistent", "batch 2", "\"c06\"");
        assertThat(folder).isEmptyDirectory();
    }

    @ParameterizedTest
    @EnumSource
    void inAnyPass_aUsersExceptionOrOtherRows_reachTheCaller(Kind kind) {
        AtomicInteger passes = new AtomicInteger();
        BiFunction<Integer, Long, DataLoader> failing = (pass, at) -> DataLoader.from(Dataset.byRow(96, row -> row))
                .actorSystem(SYSTEM)
                .map(row -> Map.of(
                        "y",
                        0,
                        "x",
                        row == Math.abs(at) && passes.incrementAndGet() == pass
                                ? (at >= 0 ? row / (row - at) : -1)
                                : row))
                .build();
        build(kind, failing.apply(-1, 70L), COLUMNS).close();
        int all = passes.get();

        for (int pass = 1; pass <= all; pass++) {
            for (long at : pass == 1 ? new long[] {70} : new long[] {0, 70, -70}) {
                passes.set(0);
                DataLoader loader = failing.apply(pass, at);
                Throwable thrown =
                        catchThrowable(() -> build(kind, loader, COLUMNS).close());
                if (at < 0) {
                    assertThat(thrown).hasMessageContaining("from batch 3 on this pass differs");
                } else {
                    assertThat(thrown).hasCauseInstanceOf(ArithmeticException.class);
                }
            }
        }
        assertThat(all).isGreaterThan(1);
        assertThat(folder).isEmptyDirectory();
        await().until(() -> Thread.getAllStackTraces().keySet().stream()
                .noneMatch(thread -> thread.getName().startsWith("millrace")));
    }

    static Stream<Arguments> grid() {
        return Stream.of(1, 4)
                .flatMap(batches -> Stream.of(2, 9)
                        .flatMap(categories -> Stream.of(2, 4)
                                .flatMap(categorical -> Stream.of(0.0, 0.6)
                                        .flatMap(sparsity -> Stream.of(false, true)
                                                .flatMap(oneHot -> Stream.of(Kind.QUANTILE, Kind.EXTERNAL)
                                                        .map(kind -> Arguments.of(
                                                                batches,
                                                                categories,
                                                                categorical,
                                                                sparsity,
                                                                oneHot,
                                                                kind)))))));
    }

    @ParameterizedTest
    @MethodSource("grid")
    void categoricalBatches_equalTheirConcatenation(
            int batches, int categories, int categorical, double sparsity, boolean oneHot, Kind kind)
            throws XGBoostError {
        Random random = new Random(2);
        int places = oneHot ? categories : 1;
        int width = categorical * places + 4 - categorical;
        float[] all = new float[200 * width];
        Arrays.fill(all, Float.NaN);
        float[] labels = new float[200];
        List<Map<String, Object>> rows = new ArrayList<>();
        for (int row = 0; row < 200; row++) {
            labels[row] = random.nextFloat();
            Map<String, Object> values = new HashMap<>(Map.of("y", labels[row]));
            for (int i = 0; i < 4; i++) {
                // The first rows show each category in order, so that its number is its code.
                int code = row < categories ? row : random.nextInt(categories);
                if (row < categories || random.nextDouble() >= sparsity) {
                    values.put("c" + i, i < categorical ? "v" + code : (Object) code);
                    boolean hot = oneHot && i < categorical;
                    all[row * width + (i < categorical ? i * places : width - 4 + i) + (hot ? code : 0)] =
                            hot ? 1f : (float) code;
                }
            }
            rows.add(values);
        }
        DMatrix stock = new DMatrix(all, 200, width, Float.NaN);
        stock.setLabel(labels);
        stock.setFeatureTypes(IntStream.range(0, width)
                .mapToObj(i -> !oneHot && i < categorical ? "c" : "q")
                .toArray(String[]::new));

        try (Matrix matrix = build(
                kind,
                batches(
                        rows,
                        IntStream.generate(() -> 200 / batches).limit(batches).toArray()),
                oneHot ? COLUMNS.oneHot() : COLUMNS)) {
            assertSame(matrix, stock);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aCategory_hasOneCode_inEveryBatchAndInTheSavedModel(Kind kind) throws Exception {
        String green = "grün 🍏";
        var rows = Stream.of("blue", "red", green, "red", "red")
                .map(colour -> Map.of("colour", colour, "y", colour.equals("red") ? 1 : 0))
                .toList();
        DataLoader loader = batches(rows, 2, 2, 1);
        String file = folder.resolve("model.json").toString();
        Map<String, Object> parameters = Map.of("eta", 1, "lambda", 0);

        try (Matrix training = build(kind, Matrices.from(loader, MatrixColumns.predicting("y")));
                Matrix validation = build(kind, Matrices.like(training, batches(rows.subList(3, 5), 2)))) {
            Booster model = XGBoost.train(training, parameters, 1, Map.of("validation", validation), null, null);
            training.columns().saveIn(model);
            model.saveModel(file);

            assertThat(training.columns().fitted.get(0).categories()).containsExactly("blue", "red", green);
            assertThat(model.predict(validation)).isDeepEqualTo(new float[][] {{1}, {1}});
        }

        Booster loaded = XGBoost.loadModel(file);
        try (Matrix unlabelled = Matrices.from(
                        batches(List.of(Map.of("colour", "red"), Map.of("colour", green), Map.of("colour", "pink")), 3),
                        MatrixColumns.of(loaded))
                .ordinary()) {
            assertThat(Arrays.copyOf(loaded.predict(unlabelled), 2)).isDeepEqualTo(new float[][] {{1}, {0}});
            assertThat(unlabelled.nonMissingNum()).isEqualTo(2);
            assertThat(unlabelled.columns().fitted.get(0).categories()).endsWith(green);
        }
    }

    @Test
    void format1_opens() throws XGBoostError {
        try (Matrix matrix = build(Kind.ORDINARY, batches(List.of(Map.of("x", 1, "y", 1)), 1), COLUMNS)) {
            Booster model = train(matrix);
            model.setAttr("millrace.columns", """
                    {"millrace":"set of matrix columns","format":1,"fitted":{"roles":{"label":"y"},"oneHot":true,"features":[{"column":"c","width":0,"categories":["a"]}]}}""");

            assertThat(MatrixColumns.of(model).fitted).containsExactly(new Feature("c", 0, List.of("a"), 0));
        }
    }

    @ParameterizedTest
    @EnumSource
    void zerosAreStored_andAbsentEntriesAreMissing(Kind kind) throws XGBoostError {
        Function<Object, DataLoader> twoRows =
                x -> batches(List.of(Map.of("x", x, "y", 1), Map.of("x", new float[] {1, 1, 1}, "y", 0)), 1, 1);
        List<SparseVector> narrow = List.of(
                SparseVector.of(6, new int[] {0}, new float[] {1}),
                SparseVector.of(6, new int[] {2}, new float[] {3}),
                SparseVector.of(6, new int[0], new float[0]));
        try (Matrix dense = build(kind, twoRows.apply(new float[] {0, Float.NaN, 5}), COLUMNS);
                Matrix sparse =
                        build(kind, twoRows.apply(SparseVector.of(3, new int[] {0, 2}, new float[] {0, 5})), COLUMNS);
                Matrix declared = build(kind, batches(narrow, 1, 1, 1), MatrixColumns.unlabelled())) {
            assertSame(sparse, dense);
            assertThat(sparse.nonMissingNum()).isEqualTo(5);
            assertThat(List.of(declared.rowNum(), (long) declared.getFeatureNames().length, declared.nonMissingNum()))
                    .containsExactly(3L, 6L, 2L);
        }
    }

    @ParameterizedTest
    @EnumSource
    void queries_maySpanBatches_butMustBeAdjacent(Kind kind) throws XGBoostError {
        IntFunction<DataLoader> queries = size -> batches(
                IntStream.range(0, 9)
                        .mapToObj(i -> Map.of("x", i % 3, "y", i % 3, "q", "q" + i / size % 3, "w", 1 + i / size % 3))
                        .toList(),
                4,
                5);
        try (Matrix matrix = build(kind, queries.apply(3), COLUMNS.group("q").weight("w"))) {
            float[][] scores = XGBoost.train(
                            matrix,
                            Map.of("objective", "rank:pairwise", "min_child_weight", 0),
                            3,
                            Map.of(),
                            null,
                            null)
                    .predict(matrix);

            assertThat(matrix.getGroup()).containsExactly(0, 3, 6, 9);
            assertThat(matrix.getWeight()).containsExactly(1, 2, 3);
            assertThat(scores[2][0]).isGreaterThan(scores[0][0]);
        }
        assertThatThrownBy(() -> build(kind, queries.apply(1), COLUMNS.group("q")))
                .hasMessageContainingAll("row 3", "not adjacent");
    }

    @ParameterizedTest
    @EnumSource
    void aSourceThatCannotBeReadAgain_isReadOnce(Kind kind) throws XGBoostError {
        var rows = IntStream.range(0, 100)
                .mapToObj(i -> Map.of(
                        "x", SparseVector.of(4, new int[] {i % 4}, new float[] {i}), "c", "v" + i % 3, "y", i % 5))
                .toList();
        Iterator<Map<String, Object>> once = rows.iterator();
        try (Matrix streamed =
                        build(kind, DataLoader.from(StreamSource.of(() -> once)).build(), COLUMNS);
                Matrix listed = build(kind, batches(rows, 100), COLUMNS)) {
            assertSame(streamed, listed);
        }
    }

    /** The reference is from {@code make_reference.py}. */
    @ParameterizedTest
    @EnumSource
    void predictions_agreeWithPython(Kind kind) throws Exception {
        List<double[]> wine = Files.readAllLines(
                        Path.of(getClass().getResource("wine.csv").toURI()))
                .stream()
                .skip(1)
                .map(line -> Pattern.compile(",")
                        .splitAsStream(line)
                        .mapToDouble(Double::parseDouble)
                        .toArray())
                .toList();
        var rows = wine.stream()
                .map(row -> Map.of("y", row[0], "x", Arrays.copyOfRange(row, 2, 14)))
                .toList();
        try (Matrix matrix = build(kind, batches(rows, 100, 78), COLUMNS)) {
            float[][] predictions = XGBoost.train(
                            matrix,
                            Map.of("max_depth", 3, "eta", 0.3, "base_score", 13, "tree_method", "hist"),
                            20,
                            Map.of(),
                            null,
                            null)
                    .predict(matrix);

            assertThat(IntStream.range(0, 178)
                            .mapToDouble(row -> Math.abs(predictions[row][0] - wine.get(row)[1]))
                            .max()
                            .orElseThrow())
                    .isLessThan(1e-5);
        }
    }

    @Test
    void aSavedModelsColumns_refuseWhatWouldPredictWrongly() throws XGBoostError {
        Matrix training = build(
                Kind.ORDINARY,
                batches(List.of(Map.of("x", "True", "y", 1), Map.of("x", "Unknown", "y", 0)), 2),
                COLUMNS);
        Booster model = train(training);
        training.close();
        Function<Object, Matrices> predicting =
                x -> Matrices.from(batches(List.of(Map.of("x", x)), 1), training.columns());

        assertThatThrownBy(predicting.apply(true)::ordinary).hasMessageContaining("\"x\" was trained as text");
        assertThatThrownBy(predicting.apply("True")::quantile).hasMessageContaining("use ordinary()");
        assertThatThrownBy(() -> model.predict(training)).hasMessageContaining("closed");
    }

    @Test
    void aValueThatIsNoFeature_namesItsColumn() {
        for (Object x : List.of(Float.POSITIVE_INFINITY, 1e300, LocalTime.NOON, List.of("a"))) {
            assertThatThrownBy(() -> build(Kind.QUANTILE, batches(rowsOf(x, 1), 1), COLUMNS))
                    .isInstanceOf(DataException.class)
                    .hasMessageContaining("\"x\"");
        }
    }

    static Stream<List<Object>> neighbours() {
        return Stream.of(
                List.of(20240311, 20240312),
                List.of(1_710_151_200.0, 1_710_151_220.0),
                List.of(Long.MAX_VALUE - 1, Long.MAX_VALUE),
                List.of(Instant.parse("2024-03-11T10:00:00Z"), Instant.parse("2024-03-11T10:00:00.020Z")),
                List.of(Map.of("at", 20240311), Map.of("at", 20240312)));
    }

    @ParameterizedTest
    @MethodSource("neighbours")
    void largeNeighbours_stayApart_alsoUnderASavedModel(List<Object> pair) throws XGBoostError {
        List<Map<String, Object>> rows = IntStream.range(0, 40)
                .mapToObj(i -> Map.of("x", pair.get(i % 2), "y", i % 2))
                .toList();
        try (Matrix matrix = build(Kind.ORDINARY, batches(rows, 7, 33), COLUMNS)) {
            Booster model = train(matrix);
            matrix.columns().saveIn(model);
            try (Matrix later = build(Kind.ORDINARY, batches(rows.subList(1, 3), 2), MatrixColumns.of(model))) {
                float[][] predicted = model.predict(later);
                assertThat(predicted[0][0]).isGreaterThan(0.6f);
                assertThat(predicted[1][0]).isLessThan(0.4f);
            }
        }
    }

    @Test
    void neighboursThatCannotStayApart_andNumbersAsText_areRefused() {
        List<Map<String, Object>> far = Stream.of(0, 20240311, 20240312)
                .map(x -> Map.<String, Object>of("x", x, "y", 1))
                .toList();
        List<Map<String, Object>> texts = IntStream.range(0, 50)
                .mapToObj(i -> Map.<String, Object>of("x", "[" + i + ".5, 1]", "y", 1))
                .toList();

        assertThatThrownBy(() -> build(Kind.ORDINARY, batches(far, 3), COLUMNS))
                .hasMessageContainingAll("\"x\"", "cannot tell 20240312");
        assertThatThrownBy(() -> build(Kind.ORDINARY, batches(texts, 50), COLUMNS))
                .hasMessageContainingAll("[0.5, 1]", "columnType");
    }

    @Test
    void format2_opens() throws XGBoostError {
        try (Matrix matrix = build(Kind.ORDINARY, batches(List.of(Map.of("x", 1, "y", 1)), 1), COLUMNS)) {
            Booster model = train(matrix);
            model.setAttr("millrace.columns", """
    {"millrace":"set of matrix columns","format":2,"fitted":{"roles":{"label":"y"},"oneHot":false,"features":[{"column":"at","width":1,"categories":[],"origin":1710151200}]}}""");

            assertThat(MatrixColumns.of(model).fitted).containsExactly(new Feature("at", 1, List.of(), 1710151200));
        }
    }

    @Test
    void smallNumbersAfterLargeOnes_stayApartToo() throws XGBoostError {
        List<Map<String, Object>> rows = IntStream.range(0, 80)
                .mapToObj(i -> Map.<String, Object>of("x", i < 40 ? 5_000_000_000L : i % 2, "y", i < 40 ? 0 : i % 2))
                .toList();
        try (Matrix matrix = build(
                Kind.ORDINARY, DataLoader.from(Dataset.of(rows)).batchSize(40).build(), COLUMNS)) {
            float[][] predicted = train(matrix).predict(matrix);
            assertThat(predicted[41][0] - predicted[40][0]).isGreaterThan(0.3f);
        }
    }
}
