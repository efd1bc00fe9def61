package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.files.FileSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Placement;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Vocabulary;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class ResumeTest {
    @TempDir
    Path folder;

    static Stream<Arguments> all() {
        return Pipelines.all().entrySet().stream().map(entry -> Arguments.of(entry.getKey(), entry.getValue()));
    }

    static Stream<Arguments> elastic() {
        return Pipelines.elastic().entrySet().stream().map(entry -> Arguments.of(entry.getKey(), entry.getValue()));
    }

    /** Everything about a batch that a model could notice. */
    private static String describe(Batch batch) {
        return batch.epoch() + " " + batch.schema() + " " + batch.isFiller() + " "
                + batch.schema().names().stream()
                        .map(batch::column)
                        .map(column -> column.type().layout() == null
                                ? column.toList()
                                : column.toTensor().toNested())
                        .toList();
    }

    private static List<String> untilEpoch2(Run run, long firstEpoch) {
        List<String> batches = new ArrayList<>();
        for (long epoch = firstEpoch; epoch < 2; epoch++) {
            run.forEach(batch -> batches.add(describe(batch)));
        }
        return batches;
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("all")
    void afterEveryBatch_theRestIsExactlyTheSame(String name, DataLoader whole) {
        for (DataLoader loader : name.equals("categories")
                ? List.of(whole)
                : List.of(
                        whole,
                        Loaders.forRank(
                                whole,
                                Placement.of(new Topology(2, 3), Stage.EVAL).withFiller()))) {
            List<String> expected = new ArrayList<>();
            Map<String, Integer> states = new LinkedHashMap<>();
            try (Run run = loader.open()) {
                for (int epoch = 0; epoch < 2; epoch++) {
                    for (Batch batch : run) {
                        states.put(run.state().toJson(), expected.size());
                        expected.add(describe(batch));
                        states.put(batch.stateAfter().toJson(), expected.size());
                    }
                    states.put(run.state().toJson(), expected.size());
                }
            }
            assertThat(expected).hasSizeGreaterThan(3);
            states.forEach((json, done) -> {
                LoaderState state = LoaderState.fromJson(json);
                try (Run resumed = loader.open(state)) {
                    // And a second stop, one batch later.
                    Iterator<Batch> first = resumed.iterator();
                    if (state.epoch() < 2 && first.hasNext()) {
                        try (Run again = loader.open(first.next().stateAfter())) {
                            assertThat(untilEpoch2(again, state.epoch()))
                                    .isEqualTo(expected.subList(done + 1, expected.size()));
                        }
                    }
                }
                try (Run resumed = loader.open(state)) {
                    assertThat(untilEpoch2(resumed, state.epoch()))
                            .as(json)
                            .isEqualTo(expected.subList(done, expected.size()));
                }
                assertThat(json).hasSizeLessThan(1500);
            });
        }
    }

    /** Runs each rank for some steps, adds their rows to {@code ids}, and returns their states. */
    private static List<LoaderState> run(
            DataLoader loader, int world, Stage stage, List<LoaderState> from, int steps, List<Long> ids) {
        List<LoaderState> states = new ArrayList<>();
        for (int rank = 0; rank < world; rank++) {
            DataLoader mine = Loaders.forRank(loader, new Topology(rank, world), stage);
            try (Run run = from.isEmpty() ? mine.open() : mine.open(from)) {
                Iterator<Batch> batches = run.iterator();
                LoaderState state = run.state();
                for (int step = 0; step < steps && batches.hasNext(); step++) {
                    Batch batch = batches.next();
                    ids.addAll(Topics.ids(batch));
                    state = batch.stateAfter();
                }
                states.add(LoaderState.fromJson(state.toJson()));
            }
        }
        return states;
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("elastic")
    void savedOnFourRanksAndResumedOnThreeAndThenTwo_coversTheEpoch(String name, DataLoader loader) {
        List<Long> expected = Topics.sorted(Topics.drain(loader));
        for (Stage stage : List.of(Stage.TRAIN, Stage.EVAL)) {
            boolean padded = stage == Stage.TRAIN && loader.batchSamplerInUse().isPresent();
            List<Long> ids = new ArrayList<>();
            List<LoaderState> states = run(loader, 4, stage, List.of(), 1, ids);
            states = run(loader, 3, stage, states, 1, ids);

            run(loader, 2, stage, states, Integer.MAX_VALUE, ids);

            assertThat(new TreeSet<>(ids)).containsExactlyElementsOf(expected);
            assertThat(ids.size() - expected.size()).isLessThan(padded ? 2 : 1);
        }
    }

    @Test
    void aMissingOrMismatchedState_isRefused() {
        DataLoader loader = Pipelines.elastic().get("shuffled");
        List<LoaderState> early = run(loader, 4, Stage.TRAIN, List.of(), 1, new ArrayList<>());
        List<LoaderState> late = run(loader, 4, Stage.TRAIN, List.of(), 2, new ArrayList<>());

        assertThatThrownBy(() -> loader.open(early.subList(0, 3))).hasMessageContaining("missing are [rank 3 of 4]");
        assertThatThrownBy(() -> loader.open(early.get(0))).hasMessageContaining("one from each earlier rank");
        assertThatThrownBy(() -> loader.open(List.of(early.get(0), early.get(1), early.get(2), late.get(3))))
                .hasMessageContainingAll("not from the same step", "rank 3 of 4 after 2 batches");
    }

    @Test
    void aUsersBatchSampler_changesWorldSizeOnlyBetweenEpochs() {
        DataLoader loader = Pipelines.all().get("own batch sampler");
        assertThatThrownBy(() -> loader.open(run(loader, 2, Stage.TRAIN, List.of(), 1, new ArrayList<>())))
                .hasMessageContaining("only between epochs");

        List<LoaderState> states = new ArrayList<>();
        for (int rank = 0; rank < 2; rank++) {
            try (Run run =
                    Loaders.forRank(loader, new Topology(rank, 2), Stage.TRAIN).open()) {
                run.forEach(batch -> {});
                states.add(run.state());
            }
        }
        try (Run resumed = loader.open(states);
                Run fresh = loader.open(1)) {
            assertThat(untilEpoch2(resumed, 1)).isEqualTo(untilEpoch2(fresh, 1));
        }
    }

    @Test
    void stateFromOtherDataOrSettings_namesTheDifference() throws IOException {
        Path file = Files.writeString(folder.resolve("a.csv"), "id\n1\n2\n");
        Function<LoaderBuilder<?>, LoaderState> stateOf = builder -> {
            try (Run run = builder.build().open()) {
                return run.state();
            }
        };
        LoaderState ofFile =
                stateOf.apply(DataLoader.from(FileSource.of(file).build()).shuffle(1));
        LoaderState ofList =
                stateOf.apply(DataLoader.from(Dataset.of(List.of(1, 2))).shuffle(1));

        assertThatThrownBy(() -> DataLoader.from(FileSource.of(file).build())
                        .shuffle(2)
                        .batchSize(3)
                        .build()
                        .open(ofFile))
                .hasMessageContainingAll(
                        "shuffle seed was 1 and is now 2", "batching was batches of 32 and is now batches of 3");
        Files.writeString(file, "id\n1\n3\n");
        assertThatThrownBy(() -> DataLoader.from(FileSource.of(file).build())
                        .shuffle(1)
                        .build()
                        .open(ofFile))
                .hasMessageContaining("files was a.csv");
        assertThatThrownBy(() -> DataLoader.from(Dataset.of(List.of(1, 3)))
                        .shuffle(1)
                        .build()
                        .open(ofList))
                .hasMessageContaining("dataset was 2 rows");
        assertThatThrownBy(() -> DataLoader.from(Dataset.of(List.of(1, 2)))
                        .shuffle(2)
                        .build()
                        .open(ofList))
                .hasMessageContainingAll("seed 1", "seed 2");
        DataLoader.from(Dataset.of(List.of(1, 2)))
                .shuffle(1)
                .parallelism(7)
                .prefetch(1)
                .build()
                .open(ofList)
                .close();

        assertThatThrownBy(() -> stateOf.apply(DataLoader.from(StreamSource.of(List.of(1)))))
                .hasMessageContaining("cannot seek");
        assertThatThrownBy(() -> LoaderState.fromJson(ofList.toJson().replace("\"format\":2", "\"format\":3")))
                .hasMessageContaining("upgrade Millrace");
        assertThatThrownBy(() -> LoaderState.fromJson(ofList.toJson().replace("\"position\":0", "\"position\":-1")))
                .hasMessageContaining("damaged");
        assertThatThrownBy(() -> LoaderState.fromJson(ofList.toJson().substring(0, 40)))
                .hasMessageContaining("not a Millrace loader state");
    }

    @Test
    void aLargeFile_resumesInTheMiddleOfABlock() throws IOException {
        Pipelines.writeParquet(folder.resolve("a.parquet"), 0, 80_000);
        Files.writeString(folder.resolve("a.csv"), "id\n" + Pipelines.lines(0, 80_000, "%d"));
        for (String name : List.of("a.parquet", "a.csv")) {
            DataLoader loader = DataLoader.from(
                            FileSource.of(folder.resolve(name)).build())
                    .shuffle(1)
                    .batchSize(1000)
                    .build();
            List<Long> ids = new ArrayList<>();
            List<LoaderState> states = run(loader, 1, Stage.TRAIN, List.of(), 70, ids);
            run(loader, 1, Stage.TRAIN, states, 99, ids);

            assertThat(ids).isEqualTo(Topics.drain(loader));
            assertThat(states.get(0).toJson()).hasSizeLessThan(4000);
        }
    }

    @Test
    void resuming_loadsNoEarlierRow() {
        Set<Long> loaded = ConcurrentHashMap.newKeySet();
        DataLoader loader = DataLoader.from(Dataset.byRow(23, row -> loaded.add(row) ? Pipelines.Item.of(row) : null))
                .batchSampler(new Pipelines.Growing(Sampler.sequential(23)))
                .build();
        List<LoaderState> states = run(loader, 1, Stage.TRAIN, List.of(), 99, new ArrayList<>());
        loaded.clear();
        run(loader, 1, Stage.TRAIN, states, 99, new ArrayList<>());

        assertThat(loaded).isEmpty();
    }

    /** Format 1, as it was first written. Every later release has to go on from these. */
    @ParameterizedTest
    @CsvSource({"categories, state-1-dataset.json", "mixed files until ALL_EXHAUSTED, state-1-stream.json"})
    void storedSamples_stillOpen(String name, String sample) throws Exception {
        DataLoader loader = Pipelines.all().get(name);
        List<Long> before = new ArrayList<>();
        run(loader, 1, Stage.TRAIN, List.of(), 3, before);
        run(
                loader,
                1,
                Stage.TRAIN,
                List.of(LoaderState.load(
                        Path.of(ResumeTest.class.getResource(sample).toURI()))),
                99,
                before);

        assertThat(before).isEqualTo(Topics.drain(loader));
    }

    @Test
    void aWindowsOrder_isPinned() {
        assertThat(Topics.drain(Pipelines.all().get("shuffled csv")).subList(0, 7))
                .hasToString("[4, 0, 5, 1, 6, 3, 2]");
    }

    @Test
    void tenBillionRows_startAndResumeInASmallHeap() throws Exception {
        Path program = Files.writeString(folder.resolve("Huge.java"), """
                import dev.millrace.loaders.*;
                public class Huge {
                    public static void main(String[] args) {
                        var loader = DataLoader.from(Dataset.byRow(10_000_000_000L, row -> row)).shuffle(1).batchSize(256).build();
                        String json;
                        try (Run run = loader.open()) {
                            json = run.iterator().next().stateAfter().toJson().replaceFirst(",\\"checksum\\":\\"\\\\w+\\"", "");
                        }
                        try (Run run = loader.open(LoaderState.fromJson(json.replace("\\"position\\":1,", "\\"position\\":39062499,")))) {
                            run.forEach(batch -> System.out.println(batch.column("value").toLongArray()[255]));
                        }
                    }
                }""");
        Launcher.Result result = Launcher.run(Launcher.java("-Xmx64m", program));

        assertThat(result.last().asLong())
                .isEqualTo(Sampler.shuffled(10_000_000_000L, 1)
                        .indices(0, 9_999_999_999L)
                        .nextLong());
        assertThat(result.out()).hasLineCount(1);
    }

    @Test
    void peek_savesAndResumesAtAnotherWorldSize() throws IOException {
        Path file = Files.writeString(folder.resolve("a.csv"), "id\n" + Pipelines.lines(0, 20, "%d"));
        List<Long> ids = new ArrayList<>();
        Consumer<List<Object>> peek = options -> Launcher.call(Stream.concat(
                                Stream.of("peek", file, "--json", "--shuffle", 1, "--batch-size", 3, "--stage", "eval"),
                                options.stream())
                        .toArray())
                .json()
                .forEach(batch -> batch.at("/columns/id/values").forEach(id -> ids.add(id.asLong())));
        for (int rank = 0; rank < 2; rank++) {
            peek.accept(List.of(
                    "--rank",
                    rank,
                    "--world-size",
                    2,
                    "--batches",
                    2,
                    "--save-state",
                    folder.resolve(rank + ".state")));
        }
        assertThat(ids).hasSize(12);
        peek.accept(List.of("--resume", folder.resolve("0.state"), "--resume", folder.resolve("1.state")));

        assertThat(Topics.sorted(ids)).isEqualTo(Topics.range(0, 20));
    }

    @Test
    void peek_fromTheEndOfAnEpoch_showsTheNext() throws IOException {
        Path file = Files.writeString(folder.resolve("a.csv"), "id\n" + Pipelines.lines(0, 20, "%d"));
        Path state = folder.resolve("end.state");
        Launcher.call("peek", file, "--json", "--shuffle", 1, "--save-state", state);

        assertThat(Launcher.call("peek", file, "--json", "--shuffle", 1, "--resume", state)
                        .json())
                .hasSize(1)
                .isEqualTo(Launcher.call("peek", file, "--json", "--shuffle", 1, "--epoch", 1)
                        .json());
    }

    @Test
    void stateFromOtherBytesOrAnotherVocabulary_isRefused() {
        Function<Byte, DataLoader> bytes = last ->
                DataLoader.from(Dataset.of(List.of(new byte[] {0, last}))).build();
        Function<String, DataLoader> coded = first -> DataLoader.from(Dataset.of(List.of("a")))
                .columnType(
                        "value",
                        new ColumnType.Category(Vocabulary.of(first, "a").freeze()))
                .build();
        try (Run ofBytes = bytes.apply((byte) 1).open();
                Run ofCodes = coded.apply("x").open()) {
            assertThatThrownBy(() -> bytes.apply((byte) 2).open(ofBytes.state()))
                    .hasMessageContaining("dataset was");
            assertThatThrownBy(() -> coded.apply("y").open(ofCodes.state())).hasMessageContaining("declared types was");
        }
    }

    @Test
    void stateOfAFileThatWasReadFromAnotherLine_isRefused(@TempDir Path scratch) throws IOException {
        Path file = Files.writeString(scratch.resolve("ids.csv"), "0\n1\n2\n");
        LoaderState state;
        try (Run run = DataLoader.from(
                        FileSource.of(file).header(false).skipLines(1).build())
                .build()
                .open()) {
            state = run.state();
        }

        assertThatThrownBy(
                        () -> DataLoader.from(FileSource.of(file).header(false).build())
                                .build()
                                .open(state))
                .hasMessageContaining("skipLines 1");
    }
}
