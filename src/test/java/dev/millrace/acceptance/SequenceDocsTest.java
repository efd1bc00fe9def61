package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.files.FileSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.CombinedLoader;
import dev.millrace.loaders.CombinedRun;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.sampling.Fold;
import dev.millrace.sampling.Folds;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.streams.ReplayOptions;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import dev.millrace.streams.WindowOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the code of the manual's pages on sequences and sampling, and opens the stored sample of their states. */
class SequenceDocsTest {
    @TempDir
    Path folder;

    @Test
    void packing() {
        var documents = Dataset.ofColumns(Map.of("tokens", List.of(List.of(1, 2, 3), List.of(4, 5, 6))));
        var loader = DataLoader.from(documents).pack("tokens", 4).build();

        assertThat(Resuming.drain(loader.open()))
                .containsExactly("[1, 2, 3, 4] [0, 1, 2, 0] [1, 1, 1, 2]", "[5, 6, 0, 0] [0, 1, 0, 0] [1, 1, 0, 0]");
    }

    @Test
    void windows() {
        Stream<String> lines =
                IntStream.range(0, 60).mapToObj(minute -> "a,2024-01-01T00:%02d:00,20.5,1000".formatted(minute));
        Resuming.write(folder.resolve("a.csv"), Stream.concat(Stream.of("sensor,time,temperature,pressure"), lines));

        var readings = FileSource.of(folder).build(); // sensor, time, temperature, pressure
        var forecast = WindowOptions.DEFAULT.predicting("x", 2).withMaxGap("time", Duration.ofMinutes(5));
        var loader = DataLoader.from(readings)
                .stack("x", ElementType.FLOAT32, List.of("temperature", "pressure"))
                .windows("sensor", 24, 1, forecast)
                .shuffle(42)
                .build();

        try (Run run = loader.open()) {
            Batch batch = run.iterator().next();
            assertThat(batch.column("x").toTensor().shape()).containsExactly(32, 24, 2);
            assertThat(batch.column("x_label").toTensor().shape()).containsExactly(32, 2, 2);
        }
    }

    @Test
    void severalLoaders() {
        DataLoader labelled =
                DataLoader.from(Dataset.of(List.of(1, 2))).batchSize(1).build();
        DataLoader unlabelled =
                DataLoader.from(Dataset.of(List.of(10, 20, 30))).batchSize(1).build();
        List<String> steps = new ArrayList<>();
        BiConsumer<Batch, Batch> train = (first, second) -> steps.add(
                Resuming.rowsOf(first).get(0) + " " + Resuming.rowsOf(second).get(0));

        var both = CombinedLoader.cycling(Map.of("labelled", labelled, "unlabelled", unlabelled));
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                CombinedRun run = checkpoints.resume(both)) {
            for (Map<String, Batch> batches : run) {
                checkpoints.step(List.copyOf(batches.values()));
                train.accept(batches.get("labelled"), batches.get("unlabelled"));
            }
            checkpoints.save(Map.of());
        }

        assertThat(steps).containsExactly("1 10", "2 20", "1 30");
    }

    @Test
    void folds() {
        long[] labels = LongStream.range(0, 50).map(row -> row % 2).toArray();
        var dataset = Dataset.ofColumns(Map.of("id", labels));
        List<Integer> sizes = new ArrayList<>();
        BiConsumer<DataLoader, DataLoader> evaluate = (training, validation) -> sizes.add(
                Topics.drain(training).size() - Topics.drain(validation).size());

        for (Fold fold : Folds.stratified(dataset.size(), row -> labels[(int) row], 5, 42)) {
            var training =
                    DataLoader.from(dataset).only(fold.training()).shuffle(42).build();
            var validation = DataLoader.from(dataset).only(fold.validation()).build();
            evaluate.accept(training, validation);
        }

        assertThat(sizes).hasSize(5).containsOnly(30);
    }

    static CombinedLoader everyKindOfMemory() {
        IntFunction<StreamSource<Row>> part = number -> Resuming.inSmallBlocks(List.of(Rows.of(Map.of(
                "key", IntStream.range(0, 20).mapToObj(row -> "k" + row % 3).toList(),
                "time",
                        LongStream.range(20L * number, 20L * number + 20)
                                .mapToObj(Instant::ofEpochSecond)
                                .toList(),
                "tokens",
                        LongStream.range(0, 20)
                                .mapToObj(row -> List.of(row, 100L + number))
                                .toList()))));
        var parts = StreamSource.concat(List.of(part.apply(0), part.apply(1)));
        var mix = StreamSource.mix(
                List.of(parts, part.apply(2)),
                Mixture.of(MixEnd.ALL_EXHAUSTED, 1, 3).after(50, 1, 1).repeating(1));
        return CombinedLoader.shortest(Map.of(
                "windows",
                        DataLoader.from(parts)
                                .windows("key", 2, 1, WindowOptions.DEFAULT.withMaxGap("time", Duration.ofSeconds(3)))
                                .replay(0.3, ReplayOptions.reservoir(4, 1))
                                .shuffle(1, Window.ofRows(5))
                                .batchSize(3)
                                .build(),
                "packed", DataLoader.from(mix).pack("tokens", 3).batchSize(4).build()));
    }

    @Test
    void theStoredSample_stillOpens() throws Exception {
        Function<CombinedRun, List<Object>> rest = opened -> {
            List<Object> steps = new ArrayList<>();
            try (CombinedRun run = opened) {
                run.forEach(step ->
                        steps.add(step.values().stream().map(Resuming::rowsOf).toList()));
            }
            return steps;
        };
        List<Object> all = rest.apply(everyKindOfMemory().open());
        LoaderState state = LoaderState.load(Path.of(
                SequenceDocsTest.class.getResource("state-2-sequences.json").toURI()));

        assertThat(rest.apply(everyKindOfMemory().open(state))).isNotEmpty().isEqualTo(all.subList(11, all.size()));
    }
}
