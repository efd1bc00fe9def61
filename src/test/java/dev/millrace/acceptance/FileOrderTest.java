package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.files.FileSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.spi.Block;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import dev.millrace.streams.StreamSource;
import dev.millrace.streams.Window;
import dev.millrace.vision.TarShards;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A shuffle mixes files and shards too. Each row's one number is its file's times a million, plus its place. */
class FileOrderTest {
    private static final long FILE = 1_000_000;

    @TempDir
    Path folder;

    private LoaderBuilder<?> write(String format, int files, IntUnaryOperator rowsOf) throws Exception {
        List<Path> paths = new ArrayList<>();
        try (var database = DriverManager.getConnection("jdbc:duckdb:");
                var statement = database.createStatement()) {
            for (int file = 0; file < files; file++) {
                Path path = folder.resolve("%02d.%s".formatted(file, format));
                paths.add(path);
                long from = file * FILE;
                long to = from + rowsOf.applyAsInt(file);
                switch (format) {
                    case "csv" ->
                        Files.write(
                                path,
                                LongStream.range(from - 1, to)
                                        .mapToObj(id -> id < from ? "cls" : "" + id)
                                        .toList());
                    case "jsonl" ->
                        Files.write(
                                path,
                                LongStream.range(from, to)
                                        .mapToObj(id -> "{\"cls\":" + id + "}")
                                        .toList());
                    case "tar" -> writeShard(path, from, to);
                    default ->
                        statement.execute(
                                "COPY (SELECT range AS cls FROM range(%d, %d)) TO '%s'".formatted(from, to, path));
                }
            }
        }
        return format.equals("tar")
                ? DataLoader.from(TarShards.of(paths, "cls"))
                : DataLoader.from(FileSource.of(folder).build());
    }

    static void writeShard(Path path, long from, long to) throws Exception {
        try (var tar = new TarArchiveOutputStream(Files.newOutputStream(path))) {
            for (long id = from; id < to; id++) {
                byte[] text = Long.toString(id).getBytes(StandardCharsets.UTF_8);
                TarArchiveEntry entry = new TarArchiveEntry(id + ".cls");
                entry.setSize(text.length);
                tar.putArchiveEntry(entry);
                tar.write(text);
                tar.closeArchiveEntry();
            }
        }
    }

    private static List<Long> ids(Iterable<Batch> batches) {
        List<Long> ids = new ArrayList<>();
        batches.forEach(
                batch -> Arrays.stream(batch.column("cls").toLongArray()).forEach(ids::add));
        return ids;
    }

    private static List<Long> filesOf(List<Long> ids) {
        return ids.stream().map(id -> id / FILE).distinct().sorted().toList();
    }

    @ParameterizedTest
    @ValueSource(strings = {"csv", "jsonl", "parquet", "tar"})
    void theFirstBatches_holdManyFiles_andOthersInEachEpoch(String format) throws Exception {
        try (Run run = write(format, 64, file -> 100)
                .shuffle(1, Window.ofRows(512))
                .build()
                .open()) {
            List<Long> first = ids(run);
            List<Long> second = ids(run);

            assertThat(Topics.sorted(first))
                    .hasSize(64 * 100)
                    .doesNotHaveDuplicates()
                    .isEqualTo(Topics.sorted(second));
            assertThat(filesOf(first.subList(0, 512))).hasSize(16).isNotEqualTo(filesOf(second.subList(0, 512)));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"csv", "jsonl", "parquet", "tar"})
    void filesOfUnevenSize_resumeToTheSameSequence(String format) throws Exception {
        DataLoader loader = write(format, 19, file -> 1 + file * 37 % 101)
                .shuffle(1, Window.ofRows(100))
                .batchSize(130)
                .build();
        List<LoaderState> states = new ArrayList<>();
        List<Batch> batches = new ArrayList<>();
        try (Run run = loader.open()) {
            for (Batch batch : run) {
                batches.add(batch);
                states.add(LoaderState.fromJson(batch.stateAfter().toJson()));
            }
        }

        for (int done = 1; done <= states.size(); done++) {
            try (Run run = loader.open(states.get(done - 1))) {
                assertThat(ids(run)).isEqualTo(ids(batches.subList(done, batches.size())));
            }
        }
    }

    @Test
    void aStepWithState_stillGetsTheRowsInTheirOwnOrder() throws Exception {
        write("csv", 3, file -> 50);
        List<Long> seen = new ArrayList<>();
        try (Run run = DataLoader.from(FileSource.of(folder).build())
                .mapSerially(row -> Map.of("cls", seen.add((Long) row.get("cls")) ? 1L : 0L))
                .shuffle(1, Window.ofRows(32))
                .build()
                .open()) {
            assertThat(ids(run)).hasSize(150);
        }

        assertThat(seen).isSorted();
    }

    @Test
    void oneLargeGzip_isSaidToNeedACache() throws Exception {
        try (var out = new GZIPOutputStream(Files.newOutputStream(folder.resolve("a.csv.gz")))) {
            out.write(("cls\n" + Pipelines.lines(0, 100, "%d")).getBytes(StandardCharsets.UTF_8));
        }
        var rows = DataLoader.from(FileSource.of(folder).build());

        assertThat(Logs.during(
                        () -> rows.shuffle(1, Window.ofRows(10)).build().open().close()))
                .contains("a.csv.gz", "cache()");
        assertThat(Logs.during(
                        () -> rows.shuffle(1, Window.ofRows(10)).build().open().close()))
                .doesNotContain("cache()");
        assertThat(Logs.during(
                        () -> rows.shuffle(1, Window.ofRows(100)).build().open().close()))
                .doesNotContain("cache()");
    }

    @ParameterizedTest
    @ValueSource(strings = {"csv", "jsonl", "parquet", "declared"})
    void oneLargeFileThatIsSorted_isMixed_fromElsewhereInEachEpoch_andResumes(String format) throws Exception {
        int rows = 320_000;
        var builder = write(format.equals("declared") ? "csv" : format, 1, file -> rows);
        if (format.equals("declared")) {
            builder = DataLoader.from(
                    FileSource.of(folder).columnType("cls", ColumnType.INT64).build());
        }
        DataLoader loader = builder.shuffle(1).build();
        List<Long> first = new ArrayList<>();
        LoaderState state = null;
        try (Run run = loader.open()) {
            for (Batch batch : run) {
                first.addAll(ids(List.of(batch)));
                state = first.size() == 200_000 ? batch.stateAfter() : state;
            }
            List<Long> start = first.subList(0, 20 * 32);
            assertThat(start.stream().map(id -> id * 64 / rows).distinct()).hasSizeGreaterThanOrEqualTo(16);
            assertThat(ids(run).subList(0, 20 * 32).stream()
                            .map(id -> id / 1000)
                            .collect(Collectors.toSet()))
                    .isNotEqualTo(start.stream().map(id -> id / 1000).collect(Collectors.toSet()));
        }

        assertThat(Topics.sorted(first).equals(Topics.range(0, rows))).isTrue();
        assertThat(state.toJson()).hasSizeLessThan(8000);
        try (Run run = loader.open(LoaderState.fromJson(state.toJson()))) {
            assertThat(ids(run).equals(first.subList(200_000, rows))).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"csv", "jsonl", "parquet"})
    void aRank_readsOnlyItsOwnShare_whateverItsSeed(String format) throws Exception {
        write(format, 3, file -> 20_001 + file * 40_000);
        FileSource files = FileSource.of(folder).build();
        SplitSource<Row> source = files.splitSource();
        List<Long> all = new ArrayList<>();
        for (int rank = 0; rank < 4; rank++) {
            LongAdder read = new LongAdder();
            SplitSource<Row> counting = new SplitSource<>() {
                @Override
                public List<SplitInfo> splits() {
                    return source.splits();
                }

                @Override
                public SplitReader<Row> open(SplitInfo split, long from, long to) throws Exception {
                    SplitReader<Row> reader = source.open(split, from, to);
                    return new SplitReader<>() {
                        @Override
                        public Block<Row> next() throws Exception {
                            Block<Row> block = reader.next();
                            read.add(block.to() - block.from());
                            return block;
                        }

                        @Override
                        public void close() throws Exception {
                            reader.close();
                        }
                    };
                }
            };
            DataLoader own = Loaders.forRank(
                    DataLoader.from(StreamSource.of(counting)).shuffle(rank).build(),
                    new Topology(rank, 4),
                    Stage.TRAIN);
            try (Run run = own.open()) {
                List<Long> ids = ids(run);
                assertThat(ids).hasSize(rank < 3 ? 45_001 : 45_000);
                assertThat(read.sum()).isLessThan(55_000);
                all.addAll(ids);
            }
        }
        assertThat(all.stream().distinct().count()).isEqualTo(180_003);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void statesOfRanksThatDealtRows_finishTheirEpochExactly(int world) throws Exception {
        for (int file = 0; file < 3; file++) {
            Files.writeString(
                    folder.resolve(file + ".csv"), "id\n" + Pipelines.lines(file * 100, file * 100 + 100, "%d"));
        }
        DataLoader loader = DataLoader.from(FileSource.of(folder).build())
                .shuffle(1, Window.ofRows(30))
                .batchSize(8)
                .build();
        Path samples = Path.of(FileOrderTest.class.getResource("ranks-1").toURI());
        List<LoaderState> states = List.of(
                LoaderState.load(samples.resolve("rank-0.json")), LoaderState.load(samples.resolve("rank-1.json")));
        List<Long> ids = new ArrayList<>(Stream.of(
                        Files.readString(samples.resolve("trained.txt")).strip().split(" "))
                .map(Long::valueOf)
                .toList());
        List<Long> nextEpoch = new ArrayList<>();
        for (int rank = 0; rank < world; rank++) {
            DataLoader own = Loaders.forRank(loader, new Topology(rank, world), Stage.TRAIN);
            LoaderState later;
            try (Run run = own.open(world == 2 ? List.of(states.get(rank)) : states)) {
                Batch batch = run.iterator().next();
                ids.addAll(Topics.ids(batch));
                later = LoaderState.fromJson(batch.stateAfter().toJson());
            }
            try (Run run = own.open(later)) {
                ids.addAll(Topics.take(run.iterator(), 999));
                nextEpoch.addAll(Topics.take(run.iterator(), 999));
            }
        }
        assertThat(Topics.sorted(ids)).isEqualTo(Topics.range(0, 300)).isEqualTo(Topics.sorted(nextEpoch));
    }
}
