package dev.millrace.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.millrace.cli.Millrace;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.ServedModel;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderState;
import dev.millrace.s3.S3;
import dev.millrace.vision.TarShards;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class S3FilesTest {
    @TempDir
    Path folder;

    private final String prefix = S3Server.prefix();

    private void put(String name, String text) throws IOException {
        S3Server.put(prefix, name, text.getBytes(UTF_8));
    }

    private static List<String> rowsAt(S3 s3, String address) {
        return Resuming.drain(DataLoader.from(FileSource.of(s3.path(address)).build()));
    }

    @Test
    void foldersGlobsAndPartitions_meanWhatTheyDoOnADisk() throws IOException {
        put("t/day=1/a b+ü%20.csv", "id\n1\n");
        put("t/day=2/b.csv", "id\n2\n");
        put("t/_SUCCESS", "");
        put("t/README.md", "About");
        put("t2/other.csv", "id\n9\n");
        S3 s3 = S3Server.over(S3Server.SOUND);

        assertThat(rowsAt(s3, prefix + "/t/")).containsExactly("1 1", "2 2");
        assertThat(rowsAt(s3, prefix + "/t/**/b*.csv")).containsExactly("2 2");
        assertThat(rowsAt(s3, prefix + "/t2/other.csv")).containsExactly("9");
        assertThatThrownBy(() -> rowsAt(s3, prefix + "/none.csv"))
                .hasMessage("There is no file or folder " + prefix + "/none.csv");
        put("t/_delta_log/0.json", "{}");
        assertThatThrownBy(() -> rowsAt(s3, prefix + "/t")).hasMessageContaining("Delta Lake");
    }

    @Test
    void refusal_isNotTakenForAMissingFile() {
        S3 refused = S3Server.over((request, onward) -> software.amazon.awssdk.http.HttpExecuteResponse.builder()
                .response(software.amazon.awssdk.http.SdkHttpResponse.builder()
                        .statusCode(403)
                        .build())
                .build());
        assertThatThrownBy(() -> rowsAt(refused, prefix + "/a.csv")).hasMessageContaining("403");
    }

    @Test
    void objectThatIsReplaced_isNeverJoinedWithTheOldOne() throws IOException {
        put("a.csv", "id\n1\n");
        FileSource source = FileSource.of(S3Server.over(S3Server.SOUND).path(prefix + "/a.csv"))
                .build();
        put("a.csv", "id\n2\n");
        assertThatThrownBy(source::load).hasMessageContaining("has been replaced");
    }

    @Test
    void parquet_overALossyWire_givesTheLocalRowsAndResumesExactly() throws Exception {
        Path file = folder.resolve("a.parquet");
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement sql = duck.createStatement()) {
            sql.execute("COPY (SELECT range AS id, md5(range::VARCHAR) AS text FROM range(60000)) TO '" + file
                    + "' (ROW_GROUP_SIZE 20000)");
        }
        S3Server.put(prefix, "a.parquet", Files.readAllBytes(file));
        Function<Path, DataLoader> loader = path -> Resuming.quick(
                DataLoader.from(FileSource.of(path).build()).shuffle(1).batchSize(4096));
        DataLoader remote = loader.apply(S3Server.over(S3Server.losing(0.15, 1)).path(prefix + "/a.parquet"));

        List<String> rows = new ArrayList<>();
        LoaderState state = Resuming.take(remote.open(), 5, rows);
        rows.addAll(Resuming.drain(remote.open(state)));
        assertThat(rows).isEqualTo(Resuming.drain(loader.apply(file).open()));
    }

    @Test
    void columnsOfARowGroup_areFetchedSideBySide() throws Exception {
        Path file = folder.resolve("a.parquet");
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:");
                Statement sql = duck.createStatement()) {
            sql.execute(
                    "COPY (SELECT md5(range || 'a') a, md5(range || 'b') b, md5(range || 'c') c FROM range(50000)) TO '"
                            + file + "'");
        }
        S3Server.put(prefix, "a.parquet", Files.readAllBytes(file));
        AtomicReference<CountDownLatch> together = new AtomicReference<>(new CountDownLatch(0));
        S3 s3 = S3Server.over((request, onward) -> {
            together.get().countDown();
            await().until(() -> together.get().getCount() == 0);
            return S3Server.SOUND.pass(request, onward);
        });
        FileSource source = FileSource.of(s3.path(prefix + "/a.parquet")).build();
        together.set(new CountDownLatch(3));
        assertThat(source.load().size()).isEqualTo(50_000);
    }

    @Test
    void tarShardsAndLargeObjects_areReadWhole() throws IOException {
        byte[] large = new byte[20 << 20];
        new Random(1).nextBytes(large);
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (var tar = new org.apache.commons.compress.archivers.tar.TarArchiveOutputStream(bytes)) {
            var entry = new org.apache.commons.compress.archivers.tar.TarArchiveEntry("one.bin");
            entry.setSize(large.length);
            tar.putArchiveEntry(entry);
            tar.write(large);
            tar.closeArchiveEntry();
        }
        S3Server.put(prefix, "0.tar", bytes.toByteArray());
        var shards = TarShards.of(List.of(S3Server.over(S3Server.SOUND).path(prefix + "/0.tar")), "bin");
        assertThat(Resuming.drain(DataLoader.from(shards)
                        .map(row -> Map.of("same", Arrays.equals((byte[]) row.get("bin"), large)))))
                .containsExactly("true");
    }

    @Test
    void command_readsAndSavesInS3_byTheUsualSettings() throws Exception {
        put(
                "rows.csv",
                "x,y\n"
                        + IntStream.range(0, 500)
                                .mapToObj(i -> i % 10 + ".5," + (i % 10 > 4 ? "a" : "b") + "\n")
                                .collect(Collectors.joining()));
        JsonNode report = Launcher.run(S3Server.withSettings(Launcher.java(
                        Millrace.class.getName(),
                        "train",
                        prefix + "/rows.csv",
                        "--label",
                        "y",
                        "--epochs",
                        5,
                        "--checkpoint",
                        prefix + "/model",
                        "--standby",
                        "--json")))
                .last();

        assertThat(report.get("rowsTrained").asLong()).isEqualTo(2500);
        try (ServedModel served = ServedModel.open(S3Server.over(S3Server.SOUND).checkpoints(prefix + "/model"))) {
            assertThat(served.predict(Map.of("x", 9.5)).value()).isEqualTo("a");
        }
    }
}
