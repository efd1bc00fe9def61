package dev.millrace.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Every visible file of a folder is read, is metadata, or is named in an error. */
class FoldersTest {
    @TempDir
    Path folder;

    private Path write(String name, String text) throws IOException {
        Files.createDirectories(folder.resolve(name).getParent());
        return Files.writeString(folder.resolve(name), text);
    }

    private Rows load() {
        return FileSource.of(folder).build().load();
    }

    @Test
    void metadata_isNoData_andAnyOtherFileIsNamed() throws IOException {
        write("a.jsonl", "{\"id\":1}");
        for (String name : List.of("dataset_info.json", "state.json", "README.md", "LICENSE", "a.jsonl.crc")) {
            write(name, "{\"about\":1}");
        }

        assertThat(load())
                .hasToString(
                        FileSource.of(folder.resolve("a.jsonl")).build().load().toString());
        assertThat(FileSource.of(folder).format(FileFormat.JSON_LINES).build().load())
                .hasSize(1);
        write("b.jsonl.lz4", "");
        assertThatThrownBy(this::load).hasMessageContainingAll("b.jsonl.lz4", "glob");
    }

    @Test
    void parquet_isReadUnderAnyName() throws Exception {
        for (String name : List.of("000001_0", "a.parquet", "b.parq", "c.parquet.gzip")) {
            Files.copy(InteropTest.sample("int96.parquet"), folder.resolve(name));
        }

        assertThat(load()).hasSize(4 * 3);
    }

    @ParameterizedTest
    @CsvSource({
        "_delta_log/0.json, Delta Lake",
        "t/.hoodie/hoodie.properties, Hudi",
        "metadata/v1.metadata.json, Iceberg"
    })
    void aTableWithALog_isRefused(String log, String format) throws IOException {
        write("day=1/a.csv", "id\n1\n");
        write(log, "{}");

        assertThatThrownBy(this::load).hasMessageContainingAll(format, "Export its current rows");
        assertThat(FileSource.of(folder + "/*/*.csv").build().load()).hasSize(1);
        if (format.equals("Delta Lake")) {
            assertThatThrownBy(() -> FileSource.of(folder.resolve("day=1")).build())
                    .hasMessageContaining(format);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "train.csv, test.csv, true",
        "train/0.csv, dev/0.csv, true",
        "xTrain-00.csv, xValidation-00.csv, true",
        "trains.csv, latest.csv, false",
        "split=train/0.csv, split=test/0.csv, false",
        "dev.csv, test.csv, false"
    })
    void severalSplits_areRefused(String one, String other, boolean refused) throws IOException {
        write(one, "id\n1\n");
        write(other, "id\n2\n");

        if (refused) {
            assertThatThrownBy(this::load).hasMessageContainingAll("several splits", one, other);
        } else {
            assertThat(load()).hasSize(2);
        }
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"csv|id;%d;", "jsonl|{\"id\":%d}"})
    void partitionFolders_becomeColumnsOfTextFiles(String extension, String row) throws IOException {
        write("label=a%20cat/_year=2024/0." + extension, row.formatted(1).replace(';', '\n'));
        write(
                "label=007/_year=__HIVE_DEFAULT_PARTITION__/0." + extension,
                row.formatted(2).replace(';', '\n'));
        Schema declared = Schema.of(new TreeMap<>(Map.of("_year", ColumnType.INT64, "id", ColumnType.INT64)));

        assertThat(load().toArray())
                .extracting(Object::toString)
                .containsExactly("{id=2, label=007, _year=null}", "{id=1, label=a cat, _year=2024}");
        assertThat(FileSource.of(folder)
                        .schema(declared)
                        .build()
                        .load()
                        .column("_year")
                        .toList())
                .containsExactly(null, 2024L);
        assertThat(FileSource.of(folder).columns("label").build().load().columns())
                .containsOnlyKeys("label");
        assertThat(FileSource.of(folder).build().splitSource().identity())
                .as("a state from before these were columns")
                .isEqualTo(FileSource.of(folder)
                        .columns("id")
                        .build()
                        .splitSource()
                        .identity());
    }

    @Test
    void aFilesOwnColumn_comesBeforeItsFolders() throws IOException {
        write("year=1/0.csv", "year,id\n2024,1\n,2\n");

        assertThat(FileSource.of(folder)
                        .columns("year")
                        .build()
                        .load()
                        .column("year")
                        .toList())
                .containsExactly(2024L, null);
    }

    @ParameterizedTest
    @CsvSource({"gz, gz", "zst, zstd", "bz2, bzip2", "xz, xz"})
    void compressedText_isReadWhole_orRefusedIfCutShort(String extension, String compression) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (String part : List.of("id\n1\n", "2\n".repeat(1000))) {
            try (OutputStream out = new CompressorStreamFactory().createCompressorOutputStream(compression, bytes)) {
                out.write(part.getBytes(UTF_8));
            }
        }
        write("a.csv", "id\n0\n");
        Path file = Files.write(folder.resolve("b.csv." + extension), bytes.toByteArray());

        assertThat(load()).hasSize(1002);
        for (int lost = 1; lost < 20; lost++) {
            Files.write(file, Arrays.copyOf(bytes.toByteArray(), bytes.size() - lost));
            assertThatThrownBy(this::load).hasMessageContainingAll("b.csv." + extension, "cut short");
        }
    }

    @ParameterizedTest
    @CsvSource({"tsv.gz, gz", "tsv.zst, zstd", "tsv.bz2, bzip2", "TSV.XZ, xz"})
    void compressedTsv_keepsItsCommas(String extension, String compression) throws IOException {
        try (OutputStream out = new CompressorStreamFactory()
                .createCompressorOutputStream(compression, Files.newOutputStream(folder.resolve("a." + extension)))) {
            out.write("city, country\nParis, France\nRome, Italy\n".getBytes(UTF_8));
        }

        assertThat(load()).extracting(row -> row.get("city, country")).containsExactly("Paris, France", "Rome, Italy");
    }
}
