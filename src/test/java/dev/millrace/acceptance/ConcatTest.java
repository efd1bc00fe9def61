package dev.millrace.acceptance;

import static dev.millrace.acceptance.Resuming.drain;
import static dev.millrace.acceptance.Resuming.quick;
import static dev.millrace.acceptance.Resuming.sorted;
import static dev.millrace.acceptance.Resuming.take;
import static dev.millrace.acceptance.Resuming.topic;
import static dev.millrace.acceptance.Resuming.untilEnd;
import static dev.millrace.acceptance.Resuming.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.files.FileSource;
import dev.millrace.kafka.StartAt;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
import dev.millrace.sampling.Length;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import dev.millrace.testkit.SourceContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConcatTest {
    @TempDir
    Path folder;

    private FileSource file(String name, int from, int to) {
        return FileSource.of(write(
                        folder.resolve(name),
                        Stream.of("id\n" + Pipelines.lines(from, to, "%d").strip())))
                .build();
    }

    private static List<String> ids(int from, int to) {
        return IntStream.range(from, to).mapToObj(Integer::toString).toList();
    }

    private static LoaderBuilder<?> shuffled(StreamSource<?> source) {
        return DataLoader.from(source).shuffle(1, Window.ofRows(7)).batchSize(3);
    }

    @Test
    void files_followOneAnother() {
        var all = StreamSource.concat(List.of(
                file("b.csv", 0, 14), StreamSource.concat(List.of(file("a.csv", 14, 16), file("c.csv", 16, 30)))));

        assertThat(drain(DataLoader.from(all))).isEqualTo(ids(0, 30));
        assertThat(DataLoader.from(all).batchSize(4).build().length()).isEqualTo(Length.of(8));
        SourceContract.check(all, 0);
        Resuming.checkAll(shuffled(all), true, folder);
    }

    @Test
    void parquetAndThenATopic_loseAndRepeatNothingAtTheSeam() throws IOException {
        Pipelines.writeParquet(folder.resolve("history.parquet"), 0, 17);
        String topic = Topics.create(3, 0);
        Topics.append(topic, 17, 35);
        var all = StreamSource.concat(
                FileSource.of(folder.resolve("history.parquet")).build(), untilEnd(topic));

        assertThat(sorted(drain(DataLoader.from(all).map(row -> row.getLong("id")))))
                .isEqualTo(sorted(ids(0, 35)));
        Resuming.checkAll(shuffled(all), false, folder);
    }

    @Test
    void aTopicsRows_getTheColumnsOfTheFiles() {
        var history = FileSource.of(write(folder.resolve("a.csv"), Stream.of("at,n,old", "2024-01-01T00:00:00Z,1,x")))
                .build();
        String topic = topic(List.of(List.of("{\"at\":\"2024-01-02T00:00:00Z\",\"n\":\"NA\",\"new\":true}")));

        try (Run run = DataLoader.from(StreamSource.concat(List.of(history, untilEnd(topic))))
                .build()
                .open()) {
            Batch batch = run.iterator().next();
            assertThat(batch.schema()).hasToString("at: timestamp[s, tz=UTC], n: int64, old: string, new: bool");
            assertThat(Resuming.rowsOf(batch))
                    .containsExactly("2024-01-01T00:00:00Z 1 null x", "2024-01-02T00:00:00Z null true null");
        }
    }

    @Test
    void aFinishedPart_mayChangeOrGo_andNoOther() throws IOException {
        file("a.csv", 0, 10);
        var rest = file("b.csv", 10, 30);
        var history = StreamSource.deferred(FileSource.of(folder.resolve("a.csv"))::build);
        DataLoader loader =
                quick(DataLoader.from(StreamSource.concat(history, rest)).batchSize(3));
        LoaderState early = take(loader.open(), 3, new ArrayList<>());
        LoaderState late = take(loader.open(), 4, new ArrayList<>());

        file("a.csv", 50, 70);
        assertThatThrownBy(() -> loader.open(early)).hasMessageContainingAll("source 0 of concat was", "a.csv");
        assertThat(drain(loader.open(late))).isEqualTo(ids(12, 30));
        Files.delete(folder.resolve("a.csv"));
        assertThat(drain(loader.open(late))).isEqualTo(ids(12, 30));
    }

    @Test
    void windows_goOnInALiveTopic_afterTheHistoryIsGone() throws IOException {
        Path file = write(folder.resolve("a.csv"), Stream.of("key,x", "a,1", "b,10", "a,2", "b,20"));
        String topic = topic(List.of(List.of("{\"key\":\"a\",\"x\":3}"), List.of()));
        var all = StreamSource.concat(
                StreamSource.deferred(FileSource.of(file)::build),
                Topics.source(topic).json());
        DataLoader loader = quick(DataLoader.from(all).windows("key", 2, 1).batchSize(1));
        List<String> rows = new ArrayList<>();
        LoaderState state = take(loader.open(), 3, rows);

        Files.delete(file);
        Resuming.append(topic, List.of(List.of("{\"key\":\"a\",\"x\":4}"), List.of("{\"key\":\"b\",\"x\":30}")));
        take(loader.open(take(loader.open(state), 1, rows)), 1, rows);
        assertThat(rows).containsExactlyInAnyOrder("a [1, 2]", "b [10, 20]", "a [2, 3]", "a [3, 4]", "b [20, 30]");
    }

    @Test
    void whatArrivesDuringTheHistory_isTrained_alsoAfterARestart() {
        String topic = Topics.create(2, 5);
        var all = StreamSource.concat(
                file("a.csv", 100, 106),
                Topics.source(topic).startAt(StartAt.latest()).json());
        DataLoader loader = quick(DataLoader.from(all).batchSize(2));
        Path saved = folder.resolve("saved");
        try (Checkpoints checkpoints = Checkpoints.open(saved);
                Run run = checkpoints.resume(loader)) {
            checkpoints.step(List.of(run.iterator().next()));
            checkpoints.save(Map.of());
        }
        Topics.append(topic, 5, 9);

        try (Checkpoints checkpoints = Checkpoints.open(saved);
                Run run = checkpoints.resume(loader)) {
            assertThat(Topics.take(run.iterator(), 8))
                    .containsExactlyInAnyOrder(102L, 103L, 104L, 105L, 5L, 6L, 7L, 8L);
        }
    }

    @Test
    void nothingCanFollowAnEndlessSource() {
        assertThatThrownBy(
                        () -> StreamSource.concat(List.of(Topics.source("any").json(), file("a.csv", 0, 1))))
                .hasMessageContaining("put it last");
    }
}
