package dev.millrace.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.Row;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.SplitSource;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileListTest {
    @TempDir
    Path folder;

    private Path write(String name, String text) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        return Files.writeString(folder.resolve(name), text);
    }

    private static List<Object> ids(String location) {
        return FileSource.of(location).build().load().column("id").toList();
    }

    @Test
    void aFolderOrGlob_isReadInOrderOfName() throws IOException {
        write("b.csv", "x;id\nb;2,5\n");
        write("a.CSV", "id,x\n1,a\n");
        write("more/c.csv", "id,x\n3,c\n");
        write(".hidden.csv", "junk");
        write("_temporary/d.csv", "junk");
        write("README.md", "junk");

        assertThat(ids(folder.toString())).containsExactly(1.0, 2.5, 3.0);
        assertThat(ids(folder + "/*.csv")).containsExactly(2.5);
        assertThat(ids(folder + "/**/*.csv")).containsExactly(2.5, 3.0);
    }

    @Test
    void oddNames_areOnlyNames() throws Exception {
        Path file = folder.resolve("it's a \"file\" (copy) [1]*; --.parquet");
        Files.copy(InteropTest.sample("pyarrow.parquet"), file);
        Files.copy(InteropTest.sample("nested.parquet"), folder.resolve("it's a \"file\" (copy) 1; --.parquet"));

        assertThat(ids(file.toString())).containsExactly(9007199254740995L, null, 7L);
        assertThat(FileSource.of(write("o'k [2].csv", "\"é \"\"x\"\"\",b\n1,2\n"))
                        .build()
                        .load()
                        .get(0))
                .hasToString("{é \"x\"=1, b=2}");
    }

    @Test
    void partitionFolders_becomeColumns() throws Exception {
        for (String label : List.of("007", "cat")) {
            Files.copy(
                    InteropTest.sample("int96.parquet"),
                    Files.createDirectory(folder.resolve("label=" + label)).resolve("0.parquet"));
        }
        assertThat(FileSource.of(folder).build().load().column("label").toList())
                .containsExactly("007", "007", "007", "cat", "cat", "cat");
    }

    @Test
    void whatCannotBeOneTable_isExplained() throws IOException {
        assertThatThrownBy(() -> ids(folder + "/none.csv")).hasMessageContaining("There is no file or folder");
        assertThatThrownBy(() -> ids(folder + "/*.csv")).hasMessageContaining("Found no data file");
        assertThatThrownBy(() -> ids(write("x/data.dat", "id\n1").toString())).hasMessageContaining("set format(");
        assertThatThrownBy(() -> ids(write("y/bad.parquet", "junk").toString()))
                .hasMessageContainingAll("bad.parquet", "as Parquet");
        Files.delete(folder.resolve("x/data.dat"));
        write("z/a.csv", "id,x\n1,2\n");
        write("z/b.csv", "id,y\n1,2\n");
        assertThatThrownBy(() -> ids(folder + "/z"))
                .hasMessageContainingAll("b.csv has the columns \"id\", \"y\"", "set columns(");
        assertThatThrownBy(() -> ids(folder.toString())).hasMessageContaining("several formats");
    }

    @Test
    void aFileThatChanged_isNotReadWithItsOldSchema() throws IOException {
        FileSource source = FileSource.of(write("a.csv", "id\n1\n")).build();
        write("a.csv", "id\n1.5\n");
        assertThatThrownBy(source::load).hasMessageContaining("has changed");
    }

    @Test
    void aFileThatShrinksWhileItIsRead_isAnErrorAndNotItsEnd() throws Exception {
        Path file = write("a.csv", "id\n" + "123456\n".repeat(100_000));
        FileSource source = FileSource.of(file).build();
        SplitSource<Row> files = source.splitSource();
        try (SplitReader<Row> blocks = files.open(files.splits().get(0), 0, Long.MAX_VALUE)) {
            assertThat(blocks.next()).isNotNull();
            write("a.csv", "id\n" + "123456\n".repeat(50_000));

            assertThatThrownBy(blocks::next).hasMessageContaining("has changed");
        }
    }

    @Test
    void joinedGzip_isReadWhole_orRefusedIfALaterPartIsDamaged() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        int second = 0;
        for (String part : List.of("id\n1\n", "2\n")) {
            second = bytes.size();
            try (OutputStream out = new GZIPOutputStream(bytes)) {
                out.write(part.getBytes(StandardCharsets.UTF_8));
            }
        }
        byte[] joined = bytes.toByteArray();
        Path file = Files.write(folder.resolve("a.csv.gz"), joined);
        assertThat(FileSource.of(file).build().load()).hasSize(2);

        joined[second] ^= 1;
        Files.write(file, joined);
        assertThatThrownBy(() -> FileSource.of(file).build().load()).hasMessageContaining("damaged");
    }

    @Test
    void aPathOfAnotherFileSystem_isReadFromThere() throws Exception {
        Path parquet = folder.resolve("local.parquet");
        try (var database = DriverManager.getConnection("jdbc:duckdb:");
                var statement = database.createStatement()) {
            statement.execute("COPY (SELECT 3::BIGINT AS id) TO '" + parquet + "'");
        }
        Path local = write("a.csv", "id\n0\n");
        try (FileSystem zip = FileSystems.newFileSystem(folder.resolve("all.zip"), Map.of("create", true))) {
            Path root = Files.createDirectories(zip.getPath(folder.toString()));
            Files.writeString(zip.getPath(local.toString()), "id\n1\n");
            Files.writeString(root.resolve("b.jsonl"), "{\"id\":2}\n");
            Path parts = Files.createDirectory(root.resolve("parts"));
            Files.copy(parquet, parts.resolve("c.parquet"));
            Files.copy(parquet, parts.resolve("d.parquet"));

            assertThat(Stream.of("a.csv", "*.jsonl", "parts")
                            .flatMap(name ->
                                    FileSource.of(root.resolve(name)).build().load().column("id").toList().stream()))
                    .containsExactly(1L, 2L, 3L, 3L);
        }
    }
}
