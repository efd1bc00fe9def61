package dev.millrace.acceptance;

import static dev.millrace.acceptance.Resuming.drain;
import static dev.millrace.acceptance.Resuming.inSmallBlocks;
import static dev.millrace.acceptance.Resuming.untilEnd;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Model;
import dev.millrace.features.FeaturePlan;
import dev.millrace.features.Features;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TrainingProgress;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.streams.ReplayOptions;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplayBufferTest {
    @TempDir
    Path folder;

    private static Rows ids(int from, int to) {
        return Rows.of(Map.of("id", LongStream.range(from, to).toArray()));
    }

    private static LoaderBuilder<Row> counting(int rows) {
        return DataLoader.from(inSmallBlocks(List.of(ids(0, rows / 3), ids(rows / 3, rows))));
    }

    private static long idOf(String row) {
        return Long.parseLong(row.replace(" again", ""));
    }

    private static List<String> copiesIn(List<String> rows) {
        return rows.stream().filter(row -> row.endsWith("again")).toList();
    }

    @Test
    void everyRowComesOnce_withTheStatedShareOfEarlierOnes() {
        List<String> rows = drain(counting(3000).replay(0.25, ReplayOptions.reservoir(200, 1)));

        assertThat(rows.stream().filter(row -> !row.endsWith("again")).map(Long::valueOf))
                .isEqualTo(Topics.range(0, 3000));
        assertThat(copiesIn(rows.subList(1000, 2000))).hasSizeBetween(249, 251);
        // At the end, the reservoir is an even sample of both files.
        assertThat(copiesIn(rows.subList(3400, rows.size())).stream()
                        .mapToLong(ReplayBufferTest::idOf)
                        .average()
                        .orElseThrow())
                .isBetween(1200.0, 1600.0);
    }

    @Test
    void byRecency_onlyTheLatestComeAgain() {
        long latest = -1;
        for (String row : drain(counting(600).replay(0.75, ReplayOptions.recent(10, 1)))) {
            if (row.endsWith("again")) {
                assertThat(idOf(row)).isBetween(latest - 10, latest - 1);
            } else {
                latest = idOf(row);
            }
        }
        assertThat(latest).isEqualTo(599);
    }

    @Test
    void aShuffle_hardlyEverPutsACopyBeforeItsOriginal() {
        List<String> rows = drain(counting(3000)
                .replay(0.5, ReplayOptions.recent(500, 1))
                .filter(row -> row.getLong("id") % 9 > 0)
                .shuffle(1, Window.ofRows(2000)));
        Set<Long> seen = new HashSet<>();

        assertThat(copiesIn(rows)).hasSizeGreaterThan(2500);
        assertThat(rows.stream().filter(row -> seen.add(idOf(row)) && row.endsWith("again")))
                .hasSizeLessThan(15);
    }

    @ParameterizedTest
    @ValueSource(strings = {"files", "topic", "history and topic"})
    void itResumesAndReplaysExactly(String input) {
        IntFunction<String> json = id -> "{\"id\":%d,\"tags\":[\"t%d\"],\"user\":{\"age\":%d.5}}".formatted(id, id, id);
        IntFunction<List<String>> partition = number ->
                IntStream.range(100 * number, 100 * number + 8).mapToObj(json).toList();
        var topic = untilEnd(Resuming.topic(List.of(partition.apply(1), partition.apply(2), partition.apply(3))));
        var history = FileSource.of(Resuming.write(
                        folder.resolve("a.jsonl"), IntStream.range(0, 12).mapToObj(json)))
                .build();
        LoaderBuilder<?> rows = input.equals("files")
                ? counting(30)
                : input.equals("topic") ? DataLoader.from(topic) : DataLoader.from(StreamSource.concat(history, topic));
        LoaderBuilder<Row> loader = rows.replay(0.4, ReplayOptions.reservoir(5, 1))
                .shuffle(1, Window.ofRows(7))
                .batchSize(4);

        Resuming.checkAll(loader, input.equals("files"), folder);
    }

    @Test
    void aTopicsBuffer_startsWithTheHistory() {
        String topic = Topics.create(1, 0);
        Topics.append(topic, 1000, 1010);
        List<String> rows =
                drain(DataLoader.from(StreamSource.concat(inSmallBlocks(List.of(ids(0, 500))), untilEnd(topic)))
                        .replay(0.5, ReplayOptions.reservoir(100, 1)));

        assertThat(copiesIn(rows.subList(rows.indexOf("1000"), rows.size())))
                .hasSize(10)
                .filteredOn(row -> idOf(row) < 500)
                .hasSizeGreaterThan(7);
    }

    @Test
    void theTrainerLearnsTheCopies_andScoresOnlyTheNewRows() {
        DataLoader loader = counting(300)
                .replay(0.8, ReplayOptions.reservoir(50, 1))
                .batchSize(3)
                .build();
        try (Model model = Models.of(new Models.Counter());
                OnlineTrainer trainer = Models.counting(model).open(folder)) {
            TrainingProgress end = trainer.train(loader);
            float[] counts = Models.weights(model);

            assertThat(IntStream.range(0, 300).mapToDouble(id -> counts[id]).sum())
                    .isEqualTo(drain(loader.open()).size())
                    .isGreaterThan(1490);
            assertThat(end.rows()).isEqualTo(300);
            // The loss is minus a row's weight, which is 0 until the row is learned.
            assertThat(end.running().get("loss")).isCloseTo(0, within(1e-9));
            assertThat(end.firstPass().get("loss")).isCloseTo(0, within(1e-9));
        }
    }

    @Test
    void featuresAreFittedWithoutTheCopies_andTheMarkOutlastsEncoding() {
        DataLoader loader = counting(400)
                .map(row -> Map.of("x", row.getLong("id") % 7 - 3.0, "y", row.getLong("id") % 7 > 3))
                .replay(0.5, ReplayOptions.reservoir(50, 1))
                .shuffle(1)
                .build();
        Features features = loader.fit(FeaturePlan.predicting("y"));
        try (TableModel model = TableModel.create(features);
                OnlineTrainer trainer = model.trainer().open(folder)) {
            TrainingProgress end = trainer.train(loader);
            assertThat(end.rows()).isEqualTo(400).isEqualTo(features.fittedRows());
            assertThat(end.firstPass()).containsKey("auc");
        }
    }

    @Test
    void stepsThatWouldHideTheMark_mustComeBefore() {
        assertThatThrownBy(() ->
                        counting(3).replay(0.5, ReplayOptions.recent(1, 1)).flatMap(List::of))
                .hasMessageContaining("before replay");
        assertThatThrownBy(() -> counting(3).replay(1, ReplayOptions.recent(1, 1)))
                .hasMessageContaining("at most 0.95");
    }
}
