package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.streams.BadRecords;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One odd row changes neither how the others are encoded nor what the model learns from them. */
class OutliersTest {
    @TempDir
    Path folder;

    /** y is 3x at first, and -3x from row 1,000 on, so a model that has stopped learning ends up wrong. */
    static DataLoader turning(long from, long to, String oddColumn) {
        return DataLoader.from(Dataset.byRow(to - from, row -> {
                    long id = from + row;
                    double x = (id * 37 % 101 - 50) / 29.0;
                    Map<String, Object> values = new HashMap<>(Map.of("x", x, "y", id < 1000 ? 3 * x : -3 * x));
                    values.computeIfPresent(id == 1000 ? oddColumn : "", (name, value) -> 1.7e12);
                    return values;
                }))
                .build();
    }

    @ParameterizedTest
    @ValueSource(strings = {"x", "y"})
    void afterAnOutlier_theModelRecovers(String column) {
        try (TableModel model = TableModel.create(turning(0, 1000, "").fit(FeaturePlan.predicting("y")))) {
            model.trainer().fit(turning(0, 30_000, column), 1);

            assertThat(model.score(turning(2000, 2500, "")).get("r2")).isGreaterThan(0.999);
        }
    }

    /** The sample's optimizer took in that outlier, and holds infinities. Its features have no bound. */
    @Test
    void aFormat1Model_thatAnOutlierHadStalled_opensAndRecovers() throws Exception {
        try (Stream<Path> files =
                Files.list(Path.of(getClass().getResource("stalled-1").toURI()))) {
            for (Path file : files.toList()) {
                Files.copy(file, folder.resolve(file.getFileName()));
            }
        }
        Features features = Checkpoints.featuresIn(folder).orElseThrow();
        assertThat(features.encodeRequests(List.of(Map.of("x", 1e6)))
                        .get("features")
                        .toFloatArray()[0])
                .isGreaterThan(9e5f);

        for (int start = 0; start < 2; start++) {
            try (TableModel model = TableModel.create(features);
                    OnlineTrainer trainer = model.trainer()
                            .snapshotTo(folder.resolve("model.zip"))
                            .open(folder)) {
                assertThat(trainer.train(turning(0, 30_000, "x")).rows()).isEqualTo(30_000);
                assertThat(model.score(turning(2000, 2500, "")).get("r2")).isGreaterThan(0.999);
            }
        }
    }

    @Test
    void fittedNumbers_stayWithinTenDeviations_orAsFarAsTheFittedRowsWent() {
        Features features = DataLoader.from(
                        Dataset.byRow(401, id -> Map.of("even", id % 2, "rare", id == 7 ? 1 : 0, "y", id % 2)))
                .build()
                .fit(FeaturePlan.predicting("y"));

        assertThat(Features.fromJson(features.toJson())
                        .encodeRequests(List.of(Map.of("even", -1e9, "rare", 1e9)))
                        .get("features")
                        .toFloatArray())
                .satisfies(
                        numbers -> assertThat(numbers[0]).isEqualTo(-10),
                        numbers -> assertThat(numbers[1]).isBetween(20f, 21f));
        assertThat(features.describe().get("rare")).contains("kept within 2");
        assertThatThrownBy(() -> features.encodeRequests(List.of(Map.of("even", 1e38, "rare", 0))))
                .hasMessageContaining("too large");
    }

    static Stream<Arguments> oddValues() {
        return Stream.of(
                Arguments.of("x", 1e38),
                Arguments.of("x", -1.7e12),
                Arguments.of("x", "oops"),
                Arguments.of("x", List.of(1.5, 2.5)),
                Arguments.of("pair", List.of(1.5, 2.5, 3.5)),
                Arguments.of("shop", List.of(Map.of("a", 1))),
                Arguments.of("y", 7),
                Arguments.of("y", 0.5),
                Arguments.of("y", "maybe"),
                Arguments.of("y", List.of(1)));
    }

    @ParameterizedTest
    @MethodSource("oddValues")
    void oneOddRowAmongThoseFitted_changesNoEncoding(String column, Object odd) {
        DataLoader loader = DataLoader.from(Dataset.byRow(1001, id -> {
                    Map<String, Object> row = new HashMap<>(Map.of(
                            "x",
                            id % 10 + 0.5,
                            "pair",
                            List.of(id % 2 + 0.5, 1.5),
                            "shop",
                            "s" + id % 3,
                            "y",
                            1 + id % 2));
                    row.computeIfPresent(id == 0 ? column : "", (name, value) -> odd);
                    return row;
                }))
                .badRecords(BadRecords.skip(1))
                .build();

        Features features = loader.fit(FeaturePlan.predicting("y").classes(2));

        assertThat(features.describe().get("x"))
                .matches("standardised \\(mean (5\\.00|4\\.99)\\d, deviation 2\\.87\\d\\)");
        assertThat(features.describe())
                .containsEntry("pair", "standardised")
                .containsEntry("shop", "one-hot over 3 values")
                .containsEntry("y", "the label, 2 classes: 1, 2");
        try (TableModel model = TableModel.create(features)) {
            assertThat(model.trainer().fit(loader, 1).rows()).isEqualTo(odd.equals(-1.7e12) ? 1001 : 1000);
        }
    }

    @Test
    void listsOfIdsThatNearlyAllHaveOne_areStillHashed() {
        record Tagged(int[] tags, double y) {}
        DataLoader rows = DataLoader.from(Dataset.byRow(
                        3_000,
                        row -> new Tagged(row == 7 ? new int[] {3, 4} : new int[] {row.intValue() % 50}, row / 7.0)))
                .build();

        assertThat(rows.fit(FeaturePlan.predicting("y")).toString()).contains("tags: hashed");
    }
}
