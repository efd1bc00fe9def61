package dev.millrace.acceptance;

import static dev.millrace.acceptance.Topics.BROKER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoint;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Journal;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Row;
import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.spi.Emitter;
import dev.millrace.spi.StatefulStep;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StatefulStepTest {
    @TempDir
    Path folder;

    private Path files(int count, int rows) throws IOException {
        Path data = Files.createDirectories(folder.resolve("data"));
        for (int file = 0; file < count; file++) {
            Files.writeString(
                    data.resolve(file + ".csv"), "id\n" + Pipelines.lines(file * rows, (file + 1) * rows, "%d"));
        }
        return data;
    }

    private static List<String> texts(Iterable<Batch> batches) {
        List<String> rows = new ArrayList<>();
        batches.forEach(batch -> batch.column("value").toList().forEach(row -> rows.add(row.toString())));
        return rows;
    }

    private static List<String> drain(Run opened) {
        try (Run run = opened) {
            return texts(run);
        }
    }

    /** Takes some batches, and returns the state after them as it would be stored. */
    private static LoaderState take(Run opened, int batches, List<Long> tokens) {
        try (Run run = opened) {
            Iterator<Batch> loop = run.iterator();
            LoaderState state = run.state();
            for (int i = 0; i < batches && loop.hasNext(); i++) {
                Batch batch = loop.next();
                tokens.addAll(Packing.tokensIn(batch));
                state = batch.stateAfter();
            }
            return LoaderState.fromJson(state.toJson());
        }
    }

    private Map<String, DataLoader> pipelines() throws IOException {
        Path data = files(3, 14);
        Path other = Files.writeString(folder.resolve("other.csv"), "id\n" + Pipelines.lines(100, 120, "%d"));
        var mix = StreamSource.mix(
                List.of(FileSource.of(data).build(), FileSource.of(other).build()),
                Mixture.of(MixEnd.ALL_EXHAUSTED, 2, 1));
        Map<String, LoaderBuilder<?>> all = Map.of(
                "in order", Packing.ofFiles(data),
                "shuffled", Packing.ofFiles(data).shuffle(1, Window.ofRows(7)),
                "two steps",
                        Packing.ofFiles(data)
                                .flatMap(row -> List.of(Arrays.copyOf(row, 1), Arrays.copyOfRange(row, 1, 3)))
                                .mapWithState(Packing.Step::new)
                                .filter(row -> row[0] % 5 != 0)
                                .shuffle(1, Window.ofRows(7)),
                "mixed",
                        DataLoader.from(mix)
                                .filter(row -> row.getLong("id") % 7 != 6)
                                .map(row -> Packing.tokensOf(row.getLong("id")))
                                .mapWithState(Packing.Step::new)
                                .shuffle(1, Window.ofRows(7)));
        Map<String, DataLoader> loaders = new TreeMap<>();
        all.forEach((name, loader) -> loaders.put(
                name,
                loader.batchSize(3).parallelism(3).actorSystem(Pipelines.SYSTEM).build()));
        return loaders;
    }

    @Test
    void afterEveryBatch_theRestIsExactlyTheSame_andSoIsAReplay() throws IOException {
        pipelines().forEach((name, loader) -> {
            Path saved = folder.resolve(name);
            List<Batch> batches = new ArrayList<>();
            List<LoaderState> states = new ArrayList<>();
            Checkpoints.Retention all = new Checkpoints.Retention(100, 1 << 20);
            try (Checkpoints checkpoints = Checkpoints.open(saved, all);
                    Run run = checkpoints.resume(loader)) {
                for (int epoch = 0; epoch < 2; epoch++) {
                    for (Batch batch : run) {
                        checkpoints.step(List.of(batch));
                        batches.add(batch);
                        states.add(Checkpoint.open(checkpoints.save(Map.of()).file())
                                .state());
                    }
                }
            }
            int inEpoch = batches.size() / 2;
            assertThat(inEpoch).isGreaterThan(5);
            for (int done = 1; done <= inEpoch; done++) {
                assertThat(drain(loader.open(states.get(done - 1))))
                        .as(name)
                        .isEqualTo(texts(batches.subList(done, inEpoch)));
                Checkpoint from = Checkpoint.open(Checkpoints.list(saved).get(done - 1));
                assertThat(drain(Journal.in(saved).replay(loader, from, batches.size())))
                        .as(name)
                        .isEqualTo(texts(batches.subList(done, batches.size())));
                assertThat(texts(Journal.in(saved).batches(loader, done)))
                        .as(name)
                        .isEqualTo(texts(batches.subList(done - 1, done)));
            }
        });
    }

    @Test
    void state_movesWithItsFileToAnotherRank_alsoWithMoreRanksThanFiles() throws IOException {
        DataLoader loader = Packing.ofFiles(files(5, 3000))
                .shuffle(1, Window.ofRows(64))
                .batchSize(100)
                .build();
        List<Long> tokens = new ArrayList<>();
        List<LoaderState> states = List.of();
        for (int world : new int[] {2, 7, 3, 1, 6, 4}) {
            List<LoaderState> from = states;
            states = IntStream.range(0, world)
                    .mapToObj(rank -> Loaders.forRank(loader, new Topology(rank, world), Stage.TRAIN))
                    .map(own -> take(from.isEmpty() ? own.open() : own.open(from), world == 4 ? 999 : 9, tokens))
                    .toList();
        }

        assertThat(Topics.sorted(tokens)).isEqualTo(Packing.allTokens(15_000));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void killedAgainAndAgain_everyOutputIsTrainedExactlyOnce(boolean topic) throws Exception {
        String[] where = topic
                ? new String[] {BROKER.bootstrap(), Topics.create(3, 18_000)}
                : new String[] {files(3, 6000).toString()};
        Path saved = folder.resolve("saved");
        List<String> expected = drain(Packing.loader(where).open(0));
        for (int steps : new int[] {10, 45, 3, 80}) {
            Packing.killAfter(
                    steps,
                    Packing.class,
                    Stream.concat(Stream.of(saved), Stream.of(where)).toArray());
        }
        assertThat(Checkpoint.open(Checkpoints.list(saved).get(2)).step()).isGreaterThan(100);

        List<String> trained = Packing.train(saved, Packing.loader(where), () -> {});
        assertThat(trained.stream().sorted().toList())
                .hasSizeGreaterThan(13_000)
                .isEqualTo(expected.stream().sorted().toList());
    }

    @Test
    void aTopicThatGrowsAfterItsEnd_losesAndRepeatsNothing_whereverTheRunStopped() {
        String topic = Topics.create(2, 12);
        DataLoader loader = Packing.ofTopic(
                        KafkaSource.topic(BROKER.bootstrap(), topic).untilEnd())
                .shuffle(1)
                .batchSize(1)
                .build();
        Map<LoaderState, List<Long>> stops = new LinkedHashMap<>();
        List<Long> before = new ArrayList<>();
        try (Run run = loader.open()) {
            for (Batch batch : run) {
                before.addAll(Packing.tokensIn(batch));
                stops.put(LoaderState.fromJson(batch.stateAfter().toJson()), List.copyOf(before));
            }
        }
        assertThat(Topics.sorted(before)).isEqualTo(Packing.allTokens(12));
        Topics.append(topic, 12, 20);

        stops.forEach((state, trained) -> {
            List<Long> tokens = new ArrayList<>(trained);
            take(loader.open(take(loader.open(state), 2, tokens)), 99, tokens);
            assertThat(Topics.sorted(tokens)).isEqualTo(Packing.allTokens(20));
        });
    }

    @Test
    void commits_neverPassWhatARestartNeeds() {
        String topic = Topics.create(1, 2);
        DataLoader loader = Packing.ofTopic(Topics.source(topic))
                .batchSize(1)
                .maxWait(Duration.ofMillis(10))
                .build();
        try (Run run = loader.open()) {
            run.acknowledge(run.iterator().next());
        }
        assertThat(Topics.committed(topic).getOrDefault(0, 0L))
                .as("the fifth token is only in memory")
                .isZero();

        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(loader)) {
            checkpoints.step(List.of(run.iterator().next()));
            checkpoints.save(Map.of());
        }
        assertThat(Topics.committed(topic)).containsEntry(0, 2L);
        Topics.append(topic, 2, 3);
        try (Checkpoints checkpoints = Checkpoints.open(folder);
                Run run = checkpoints.resume(loader)) {
            assertThat(Packing.tokensIn(run.iterator().next())).containsExactly(15L, 21L, 22L, 23L);
        }
    }

    @Test
    void aRowThatTheStepRefuses_isOneBadRecord_alsoAcrossAResume() throws IOException {
        List<Origin> bad = new CopyOnWriteArrayList<>();
        var builder = DataLoader.from(FileSource.of(files(1, 30)).build())
                .map(row -> row.getLong("id") == 7 ? new long[] {-1} : Packing.tokensOf(row.getLong("id")))
                .mapWithState(Packing.Step::new)
                .batchSize(2);
        assertThatThrownBy(() -> drain(builder.build().open()))
                .hasMessageContaining("0.csv, row 7: mapWithState threw");

        DataLoader loader = builder.badRecords(BadRecords.handle(record -> bad.add(record.origin())))
                .build();
        List<Long> tokens = new ArrayList<>();
        take(loader.open(take(loader.open(), 4, tokens)), 99, tokens);
        assertThat(tokens).isEqualTo(Packing.allTokens(30));
        assertThat(bad).map(Origin::offset).containsExactly(7L);
    }

    @Test
    void anyStream_canHaveAStep_butNotOneForAllSplits() throws IOException {
        var documents = StreamSource.of(List.of(new long[] {1, 2, 3}, new long[] {4, 5}));
        assertThat(drain(DataLoader.from(documents)
                        .mapWithState(Packing.Step::new)
                        .build()
                        .open()))
                .containsExactly("int64[4] {1, 2, 3, 4}", "int64[4] {5, 0, 0, 0}");

        Packing.Step only = new Packing.Step();
        var shared = DataLoader.from(FileSource.of(files(2, 3000)).build())
                .map(row -> new long[1])
                .mapWithState(() -> only)
                .shuffle(1);
        assertThatThrownBy(() -> drain(shared.build().open())).hasMessageContaining("the same step twice");
    }

    @Test
    void aRowPastTheLimitOfOutputs_isOneBadRecord_andAFailureToFinishIsNeverSkipped() throws IOException {
        record Flooding(boolean finishes) implements StatefulStep<Row, Long> {
            @Override
            public void accept(Row row, Emitter<Long> out) {
                for (int i = 0; i < (row.getLong("id") == 1 ? 1 << 21 : 1); i++) {
                    out.emit(row.getLong("id"));
                }
            }

            @Override
            public void finish(Emitter<Long> out) {
                if (!finishes) {
                    throw new IllegalStateException("stuck");
                }
            }

            @Override
            public byte[] save() {
                return new byte[0];
            }

            @Override
            public void restore(byte[] state) {}
        }
        FileSource rows = FileSource.of(files(1, 4)).build();
        Function<Boolean, DataLoader> loader = finishes -> DataLoader.from(rows)
                .mapWithState(() -> new Flooding(finishes))
                .badRecords(BadRecords.skip(5))
                .build();

        assertThat(drain(loader.apply(true).open())).containsExactly("0", "2", "3");
        assertThatThrownBy(() -> drain(loader.apply(false).open())).hasMessageContainingAll("finishing", "stuck");
    }

    @Test
    void mapSerially_resumesOnlyBetweenEpochs_andSaysWhatToUse() throws IOException {
        FileSource rows = FileSource.of(files(1, 10)).build();
        DataLoader serial = DataLoader.from(rows)
                .map(row -> row.getLong("id") + 1)
                .mapSerially(id -> id)
                .batchSize(4)
                .build();
        LoaderState inside = take(serial.open(), 1, new ArrayList<>());
        assertThatThrownBy(() -> serial.open(inside))
                .hasMessageContainingAll("mapSerially (row step 2)", "mapWithState", "mapOnOneThread");

        DataLoader memoryless = DataLoader.from(rows)
                .map(row -> row.getLong("id") + 1)
                .mapOnOneThread(id -> id)
                .batchSize(4)
                .build();
        assertThat(drain(memoryless.open(inside))).containsExactly("5", "6", "7", "8", "9", "10");
        try (Run run = serial.open()) {
            run.forEach(batch -> {});
            assertThat(drain(serial.open(run.state()))).hasSize(10);
        }
    }

    @Test
    void mapSerially_isNotReplayed(@TempDir Path saved) throws IOException {
        DataLoader serial = DataLoader.from(FileSource.of(files(1, 10)).build())
                .mapSerially(row -> row.getLong("id"))
                .batchSize(4)
                .build();
        try (Checkpoints checkpoints = Checkpoints.open(saved);
                Run run = checkpoints.resume(serial)) {
            run.forEach(batch -> checkpoints.step(List.of(batch)));
            checkpoints.save(Map.of());
        }
        assertThatThrownBy(() -> Journal.in(saved).batches(serial, 2))
                .hasMessageContainingAll("Cannot replay", "mapSerially (row step 1)");
    }

    @Test
    void theStoredSample_stillOpens() throws Exception {
        DataLoader loader = Loaders.forRank(
                Packing.ofFiles(files(4, 6000))
                        .shuffle(1, Window.ofRows(64))
                        .batchSize(100)
                        .build(),
                new Topology(1, 2),
                Stage.TRAIN);
        List<String> all = drain(loader.open());
        LoaderState state = LoaderState.load(
                Path.of(StatefulStepTest.class.getResource("state-2-steps.json").toURI()));

        assertThat(drain(loader.open(state))).isEqualTo(all.subList(900, all.size()));
    }
}
