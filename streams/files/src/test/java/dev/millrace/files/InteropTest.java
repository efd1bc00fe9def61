package dev.millrace.files;

import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads what {@code make_samples.py} wrote with pyarrow and pandas. */
class InteropTest {
    static Path sample(String name) throws Exception {
        return Path.of(InteropTest.class.getResource(name).toURI());
    }

    private static Rows load(String name) throws Exception {
        return FileSource.of(sample(name)).build().load();
    }

    @ParameterizedTest
    @ValueSource(strings = {"pyarrow.parquet", "pandas.parquet", "pyarrow.csv", "pandas.csv"})
    void flatColumns_readBackEqual(String name) throws Exception {
        Rows rows = load(name);

        assertThat(rows.schema())
                .hasToString("id: int64, score: float64, flag: bool, name: string, colour: string, "
                        + "day: timestamp[s], local: timestamp[ms], zoned: timestamp[ns, tz=UTC]");
        assertThat(rows.get(0).toMap().values())
                .containsExactly(
                        9007199254740995L,
                        0.1,
                        true,
                        " Zoë, \"the\"\nsecond",
                        "red",
                        LocalDateTime.parse("2024-03-04T00:00"),
                        LocalDateTime.parse("1970-01-01T00:00:01.5"),
                        Instant.parse("2021-03-04T05:06:07.000000891Z"));
        assertThat(rows.get(1).toMap().values()).containsOnlyNulls();
        assertThat(rows.get(2).toMap().values())
                .containsExactly(
                        7L,
                        Double.POSITIVE_INFINITY,
                        false,
                        "007",
                        "NA",
                        LocalDateTime.parse("1969-12-31T00:00"),
                        LocalDateTime.parse("1969-12-31T23:59:59.999"),
                        Instant.ofEpochSecond(0, -1));
    }

    @Test
    void nestedColumns_readBackEqual() throws Exception {
        Rows rows = load("nested.parquet");

        assertThat(rows.column("lists").toList()).containsExactly(List.of(1L), asList(2L, null, 4L), List.of());
        assertThat(rows.column("deep").toList()).hasToString("[[[1], [2, 3]], null, [[], null]]");
        assertThat(rows.column("deep").type()).hasToString("list<list<int32>>");
        assertThat(rows.column("point").missingCount()).isEqualTo(1);
        assertThat(rows.column("point").field("x y").toList()).containsExactly(0.1f, null, null);
        assertThat(rows.column("point").field("it's").get(0))
                .hasToString("[2021-03-04T05:06:07.000000891, null, 1969-12-31T23:59:59.999999999]");
        assertThat(rows.column("point").field("q\"").get(0)).isEqualTo(new byte[] {0, 'a', 0});
        assertThat(rows.column("points").toList()).hasToString("[[{a=1}, null], [], null]");
        assertThat(rows.column("counts").toList()).hasToString("[[{key=a, value=1}], null, []]");
        assertThat(rows.column("bytes").toList()).containsExactly(new byte[] {0, -1, 0}, null, new byte[0]);
    }

    @Test
    void numbers_keepTheirTypeOrWidenExactly() throws Exception {
        Rows rows = load("numbers.parquet");

        assertThat(rows.schema())
                .hasToString("i8: int8, u8: uint8, i16: int16, u16: int32, u32: int64, u64: int64, f32: float32, "
                        + "price: float64, long: string, micros: timestamp[us, tz=UTC], nothing: null");
        assertThat(rows.get(0).toMap().values())
                .hasToString("[-128, 255, -32768, 65535, 4294967295, 9223372036854775807, 0.1, 19.99, "
                        + "12345678901234567890.123, 2021-03-04T05:06:07.000001Z, null]");
        assertThat(rows.get(1).toMap().values()).containsOnlyNulls();
    }

    @Test
    void sparksTimestamps_keepTheirNanoseconds() throws Exception {
        assertThat(load("int96.parquet").select(0, 2).column("at").toLongArray())
                .containsExactly(1614834367000000891L, -1);
    }

    @Test
    void aDeclaredTypeThatLosesAValue_namesTheRow() {
        assertThatThrownBy(() -> FileSource.of(sample("pyarrow.parquet"))
                        .columnType("id", ColumnType.INT32)
                        .build()
                        .load())
                .hasMessageContaining("pyarrow.parquet, row 0: column \"id\": 9007199254740995 has no exact int32");
    }

    @Test
    void declaredTypes_readTextAndDecimals_andRoundingIsOnlyOnRequest() throws Exception {
        FileSource.Builder source = FileSource.of(sample("declared.parquet"))
                .columnType("blob", ColumnType.STRING)
                .columnType("count", ColumnType.INT32);
        assertThatThrownBy(source::build).hasMessageContainingAll("\"huge\"", "38 digits");
        assertThat(source.columnType("huge", ColumnType.FLOAT64)
                        .build()
                        .load()
                        .get(0)
                        .toMap()
                        .values())
                .containsExactly(Double.valueOf("1".repeat(45)), "Zoë", 7);
    }

    @Test
    void partitionFolders_addColumnsFromBelowTheSource_andOverwriteNone(@TempDir Path folder) throws Exception {
        Path source = folder.resolve("run=1");
        Files.copy(
                sample("pyarrow.parquet"),
                Files.createDirectories(source.resolve("id=5/year=2024/shop=a%2Fb's"))
                        .resolve("0.parquet"));
        Rows rows = FileSource.of(source)
                .columnType("year", ColumnType.INT32)
                .build()
                .load();
        assertThat(rows.get(2).toMap())
                .containsEntry("id", 7L)
                .containsEntry("year", 2024)
                .containsEntry("shop", "a/b's")
                .doesNotContainKey("run");
        assertThat(FileSource.of(source).columns("year").build().load())
                .map(Row::toString)
                .containsExactly("{year=2024}", "{year=2024}", "{year=2024}");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", ", [i] AS nested"})
    void aValueThatCannotBeRead_farIntoAFile_isAnErrorAndNotItsEnd(String more, @TempDir Path folder) {
        Path file = write(
                folder,
                "SELECT CASE WHEN i = 150000 THEN 9223372036854775809::UBIGINT ELSE i::UBIGINT END AS u" + more
                        + " FROM range(200000) t(i)");

        assertThatThrownBy(() -> FileSource.of(file).build().load())
                .hasMessageContainingAll("rows.parquet", "9223372036854775809");
    }

    @Test
    void aDamagedPage_isAnErrorAndNotTheEnd(@TempDir Path folder) throws IOException {
        Path file = write(folder, "SELECT hash(i) // 2 AS u FROM range(400000) t(i)");
        byte[] bytes = Files.readAllBytes(file);
        Arrays.fill(bytes, bytes.length / 2, bytes.length * 15 / 16, (byte) -1);
        Files.write(file, bytes);

        assertThatThrownBy(() -> FileSource.of(file).build().load()).hasMessageContaining("Cannot read " + file);
    }

    private static Path write(Path folder, String query) {
        Path file = folder.resolve("rows.parquet");
        try (var database = DriverManager.getConnection("jdbc:duckdb:");
                var statement = database.createStatement()) {
            statement.execute("COPY (" + query + ") TO '" + file + "'");
        } catch (SQLException e) {
            throw new AssertionError(e);
        }
        return file;
    }

    @Test
    void namesThatDifferOnlyInCase_areKept() throws Exception {
        assertThat(load("cases.parquet").get(0)).hasToString("{Name=1, name=2, name_1=3, pair={X=4, x=5}}");
    }

    @Test
    void durationsInDifferentUnits_areNotJoined() throws Exception {
        assertThatThrownBy(() -> load("durations"))
                .hasMessageContaining("\"wait\" in seconds, and earlier files in milliseconds");
        assertThat(FileSource.of(sample("durations")).columns("id").build().load())
                .hasSize(2);
    }
}
