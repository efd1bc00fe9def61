package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.files.FileSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Run;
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
import java.util.function.IntUnaryOperator;
import java.util.stream.LongStream;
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

    private static void writeShard(Path path, long from, long to) throws Exception {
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
                        () -> rows.shuffle(1, Window.ofRows(100)).build().open().close()))
                .doesNotContain("cache()");
    }
}
