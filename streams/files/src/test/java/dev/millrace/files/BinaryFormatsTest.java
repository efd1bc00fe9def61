package dev.millrace.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.streams.SourceException;
import dev.millrace.testkit.SourceContract;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The samples are what {@code formats/make_samples.py} has the Python libraries write. */
class BinaryFormatsTest {
    @TempDir
    Path folder;

    static Path sample(String name) {
        try {
            return Path.of(
                    BinaryFormatsTest.class.getResource("formats/" + name).toURI());
        } catch (java.net.URISyntaxException e) {
            throw new IllegalStateException(e);
        }
    }

    private static Rows load(String name) {
        return FileSource.of(sample(name)).build().load();
    }

    private static List<Object> values(Rows rows, String name) {
        return rows.column(name).toList().stream()
                .map(value -> value instanceof byte[] bytes ? Arrays.toString(bytes) : value)
                .toList();
    }

    @ParameterizedTest
    @CsvSource({
        "uncompressed.feather,27",
        "lz4.feather,27",
        "zstd.feather,27",
        "stream.arrows,27",
        "polars.arrow,6",
        "null.avro,14",
        "deflate.avro,14",
        "snappy.avro,14",
        "zstandard.avro,14",
        "bzip2.avro,14",
        "xz.avro,14"
    })
    void aTable_hasTheTypesAndValuesThatItHasInParquet(String name, int columns) {
        Rows expected = load("table.parquet");
        FileSource source = FileSource.of(sample(name)).build();
        Rows rows = source.load();

        assertThat(rows.schema().size()).isEqualTo(columns);
        for (String column : rows.schema().names()) {
            assertThat(rows.schema().type(column))
                    .as(column)
                    .isEqualTo(expected.schema().type(column));
            assertThat(values(rows, column)).as(column).isEqualTo(values(expected, column));
        }
        assertThat(values(rows, "text")).startsWith("", "größe ", "größe größe ", null);
        assertThat(SourceContract.check(source, 0)).map(row -> row.get("point")).isEqualTo(values(expected, "point"));
    }

    @Test
    void arrow_readsLinkedBlocksAndChangingDictionaries() {
        assertThat(load("linked.feather").column("n").toLongArray())
                .isEqualTo(LongStream.range(0, 100_000).map(i -> i % 1000).toArray());
        assertThat(values(load("dictionaries.arrows"), "word")).containsExactly("b", "a", "c", "z");
    }

    @Test
    void arrow_keepsNothingOfANull_andBlamesOneValuePastItsRange() {
        assertThatThrownBy(() -> load("odd.feather"))
                .hasMessageContainingAll("\"either\" holds unions", "columns(...)");
        Rows rows = FileSource.of(sample("odd.feather"))
                .columns("last", "pair", "user", "uuid", "hash")
                .columnType("hash", ColumnType.STRING)
                .build()
                .load();

        assertThat(rows.get(2))
                .hasToString(
                        "{last=3, pair=[5.0, 6.0], user={age=9}, uuid=00000000-0000-0000-0000-000000000002, hash=18446744073709551615}");
        assertThat(rows.column("user").field("age").toList()).containsExactly(7L, null, 9L);
        assertThat(rows.column("pair").pack().values().toFloatArray()).containsExactly(1, 2, 5, 6);
        assertThat(SourceContract.check(
                        FileSource.of(sample("odd.feather")).columns("hash").build(), 1))
                .hasToString("[{hash=1}, {hash=2}]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"meant.parquet", "meant.feather"})
    void tensorsVectorsAndAnIndex_areAsTheirWriterMeant(String name) {
        Rows rows = load(name);

        assertThat(rows.schema())
                .hasToString(
                        "y: int64, image: float32[2,3], turned: float32[3,2], vector: float64[3], words: sparse<float64>[262144]");
        assertThat(rows.column("image").toFloatArray()).containsExactly(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);
        assertThat(rows.column("turned").toFloatArray()).containsExactly(0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11);
        assertThat(rows.column("vector").toDoubleArray()).containsExactly(0, 4, 0, 1, 2, 3);
        assertThat(rows.column("words").toCsr().indices().toLongArray()).containsExactly(7, 9);
        assertThat(SourceContract.check(FileSource.of(sample(name)).build(), 0)).hasSize(2);

        Rows asked = FileSource.of(sample(name))
                .columns("__index_level_0__", "vector")
                .columnType("vector", ColumnType.dense(ElementType.FLOAT32, 3))
                .build()
                .load();
        assertThat(asked.column("__index_level_0__").toLongArray()).containsExactly(58, 40);
        assertThat(asked.column("vector").toTensor()).isEqualTo(Tensor.of(new float[] {0, 4, 0, 1, 2, 3}, 2, 3));
    }

    @Test
    void savedState_stillNamesTheColumnsAsTheyAreStored() {
        assertThat(FileSource.of(sample("meant.parquet"))
                        .build()
                        .splitSource()
                        .identity()
                        .get("schema"))
                .contains("__index_level_0__: int64, image: list<float32>");
    }

    @Test
    void avroFiles_areResolvedToTheSchemaThatFitsThemAll() throws IOException {
        assertThat(load("evolved"))
                .map(Row::toString)
                .containsExactly("{opens=1000000, quantity=3, tax=0.2}", "{opens=1000000, quantity=4, tax=0.1}");

        Files.copy(sample("evolved/1.avro"), folder.resolve("a.avro"));
        Files.copy(sample("null.avro"), folder.resolve("b.avro"));
        assertThatThrownBy(() -> FileSource.of(folder).build()).hasMessageContainingAll("a.avro", "\"qty\" is gone");
    }

    @Test
    void avro_blamesEachRowThatADeclaredTypeCannotHold() {
        FileSource source = FileSource.of(sample("deflate.avro"))
                .columns("float")
                .columnType("float", ColumnType.INT32)
                .build();
        assertThat(SourceContract.check(source, 15))
                .map(row -> row.get("float"))
                .containsExactly(0, null, null, null, 2, null);
    }

    @ParameterizedTest
    @CsvSource({"float32.npy,float32", "fortran.npy,float64", "big-endian.npy,int32", "half.npy,float32"})
    void anArray_hasARowForEachLeadingElement(String name, String element) {
        Rows rows = load(name);

        assertThat(rows.schema()).hasToString("value: " + element + "[2,3]");
        assertThat(rows.column("value").toLongArray())
                .isEqualTo(LongStream.range(0, 126).toArray());
        assertThat(SourceContract.check(FileSource.of(sample(name)).build(), 0))
                .map(row -> row.get("value"))
                .isEqualTo(values(rows, "value"));
    }

    @Test
    void anArrayOfRecords_hasAColumnForEachField_andOneOfObjectsIsRefused() {
        Rows rows = load("records.npy");

        assertThat(rows.schema()).hasToString("flag: bool, name: string, day: timestamp[s], pair: int32[2]");
        assertThat(values(rows, "flag")).containsExactly(true, false);
        assertThat(values(rows, "name")).containsExactly("Zoë", "");
        assertThat(values(rows, "day")).containsExactly(LocalDateTime.parse("2024-03-14T00:00"), null);
        assertThat(rows.column("pair").toLongArray()).containsExactly(1, 2, 3, 4);
        assertThatThrownBy(() -> load("objects.npy")).hasMessageContaining("Python objects");
    }

    @ParameterizedTest
    @ValueSource(strings = {"lz4.feather", "null.avro", "float32.npy"})
    void partitionFolders_andNamesWithNoExtension_work(String name) throws IOException {
        for (String label : List.of("cat", "dog")) {
            Files.copy(
                    sample(name),
                    Files.createDirectories(folder.resolve("label=" + label))
                            .resolve(name.endsWith("npy") ? name : "000000_0"));
        }
        FileSource source = FileSource.of(folder).build();
        assertThat(SourceContract.check(source, 0))
                .map(row -> row.get("label"))
                .isEqualTo(Stream.of("cat", "dog")
                        .flatMap(label -> Collections.nCopies(21, label).stream())
                        .toList());
    }

    @Property(seed = "3", tries = 400)
    void aFileThatIsCutOrDamaged_givesRowsOrAMessageThatNamesIt(@ForAll long seed) throws IOException {
        Random random = new Random(seed);
        List<String> names = List.of(
                "uncompressed.feather",
                "lz4.feather",
                "stream.arrows",
                "polars.arrow",
                "null.avro",
                "snappy.avro",
                "records.npy");
        String name = names.get(random.nextInt(names.size()));
        byte[] bytes = Files.readAllBytes(sample(name));
        boolean cut = random.nextInt(4) == 0;
        bytes[random.nextInt(bytes.length)] ^= (byte) (cut ? 0 : 1 << random.nextInt(8));
        Path file = Files.write(
                Files.createTempFile("damaged", name),
                cut ? Arrays.copyOf(bytes, random.nextInt(bytes.length - 8)) : bytes);
        try {
            int size = FileSource.of(file).build().load().size();
            // Streams and containers can end after any whole block.
            assertThat(cut && size >= load(name).size()).isFalse();
        } catch (SourceException | DataException e) {
            assertThat(e).hasMessageContaining(file.toString());
        } finally {
            Files.delete(file);
        }
    }
}
