package dev.millrace.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Row;
import dev.millrace.rows.Split;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.internal.sources.Decoding;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.parquet.format.Util;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Compares with DuckDB, which writes the files and reads them too. */
class ParquetTest {
    private static final String MANY_TYPES = """
            SELECT i AS id, CASE WHEN i % 7 > 0 THEN (i % 300)::SMALLINT END AS small, i % 3 = 0 AS flag, (i / 8)::FLOAT AS single,
                CASE WHEN i % 1000 < 900 THEN hash(i) / 7 END AS wide, 'é' || (i % 50) AS coded, md5(i::VARCHAR) AS plain,
                CASE WHEN i % 11 > 0 THEN [CASE WHEN j <> 2 THEN i + j END FOR j IN range(i % 5)] END AS list,
                CASE WHEN i % 13 > 0 THEN [[j FOR j IN range(k)] FOR k IN range(i % 4)] END AS deep
            FROM range(9000) t(i)""";

    @TempDir
    Path folder;

    private static List<List<String>> query(String sql) {
        try (var database = DriverManager.getConnection("jdbc:duckdb:");
                var statement = database.createStatement()) {
            statement.execute("SET TimeZone = 'UTC'");
            List<List<String>> rows = new ArrayList<>();
            for (var result = statement.execute(sql) ? statement.getResultSet() : null;
                    result != null && result.next(); ) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(String.valueOf(result.getObject(i)));
                }
                rows.add(row);
            }
            return rows;
        } catch (SQLException e) {
            throw new AssertionError(e);
        }
    }

    private static Path write(Path file, String query, String options) {
        query("COPY (" + query + ") TO '" + file + "' (FORMAT parquet" + options + ")");
        return file;
    }

    private static List<List<String>> texts(List<Row> rows) {
        return rows.stream()
                .map(row -> row.toMap().values().stream().map(String::valueOf).toList())
                .toList();
    }

    @ParameterizedTest
    @CsvSource({"snappy, V1", "zstd, V2", "gzip, V1", "lz4_raw, V2", "brotli, V1", "uncompressed, V2"})
    void everyCodecAndEncoding_readsTheSame_fromAnyRow(String codec, String version) throws Exception {
        Path file = write(
                folder.resolve("a.parquet"),
                MANY_TYPES,
                ", ROW_GROUP_SIZE 4096, COMPRESSION " + codec + ", PARQUET_VERSION " + version);
        List<List<String>> expected = query("FROM '" + file + "'");
        FileSource source = FileSource.of(file).build();
        assertThat(texts(source.load())).isEqualTo(expected);

        Random random = new Random(1);
        for (int i = 0; i < 10; i++) {
            int from = random.nextInt(expected.size());
            int to = Math.min(expected.size(), from + 1 + random.nextInt(5000));
            assertThat(texts(Parts.read(source, from, to))).isEqualTo(expected.subList(from, to));
        }
    }

    @Test
    void anyColumn_canBeDeclaredAsText_andReadsAsSqlWritesIt() {
        String values = """
                SELECT true a, -5::TINYINT b, 18446744073709551615::UBIGINT c, 0.1::FLOAT d, 1e10::DOUBLE e, 1.5e-7::DOUBLE f, 1e20::DOUBLE g,
                    12.50::DECIMAL(9, 2) h, -3.125::DECIMAL(30, 4) i, DATE '2024-03-04' j, TIMESTAMP '2024-03-04 05:06:00' k,
                    TIMESTAMPTZ '2024-03-04 05:06:10.25+00' l, TIME '23:00:10.5' m, TIME '00:00:00' n, INTERVAL '14 months 3 days 1 second' o,
                    INTERVAL '1 day' p, '123e4567-e89b-12d3-a456-426614174000'::UUID q, '-inf'::DOUBLE r, 3::DOUBLE s""";
        Path file = write(folder.resolve("a.parquet"), values, "");
        FileSource.Builder source = FileSource.of(file);
        source.build().schema().orElseThrow().names().forEach(name -> source.columnType(name, ColumnType.STRING));

        assertThat(texts(source.build().load())).isEqualTo(query("SELECT COLUMNS(*)::VARCHAR FROM '" + file + "'"));
    }

    @Test
    void aPageThatDoesNotFitItsChecksum_isRefused_andRowsAreCountedFromRowGroups() throws Exception {
        assertThatThrownBy(() -> FileSource.of(InteropTest.sample("bad_crc.parquet"))
                        .build()
                        .load())
                .hasMessageContainingAll("bad_crc.parquet", "checksum");
        assertThat(FileSource.of(InteropTest.sample("footer_zero_rows.parquet"))
                        .build()
                        .load())
                .isNotEmpty();
    }

    @Test
    void aValuePastItsTypesRange_isOneBadRecord() throws Exception {
        Path file = write(folder.resolve("a.parquet"), """
                SELECT i AS id, (CASE WHEN i = 700 THEN 18446744073709551615 WHEN i % 2 = 0 THEN i % 9 END)::UBIGINT AS coded,
                    CASE WHEN i % 3 > 0 THEN [1, NULL, (CASE WHEN i = 31 THEN 1e19 ELSE i END)::UBIGINT] END AS list,
                    (CASE WHEN i = 999 THEN 1e25 ELSE i END)::DECIMAL(38, 0) AS exact
                FROM range(1000) t(i)""", "");
        FileSource source =
                FileSource.of(file).columnType("exact", ColumnType.INT64).build();

        Decoding<Row> read = new Decoding<>(true, record -> record);
        try (var reader =
                source.splitSource().open(source.splitSource().splits().get(0), 20, 1000)) {
            read.add(Split.INDEXED, 20, 1000, null, reader.next());
        }
        assertThat(read.chunk().badRecords()).map(bad -> bad.origin().offset()).containsExactly(31L, 700L, 999L);
        assertThat(read.chunk().values()).hasSize(977).allMatch(row -> row.getLong("exact") == row.getLong("id"));
        assertThatThrownBy(source::load).hasMessageContainingAll("row 31", "list", "past the range of int64");
    }

    @Test
    void aRowGroupThatClaimsTooFewRows_isRefused() throws IOException {
        Path file = write(folder.resolve("a.parquet"), "SELECT [i] AS list FROM range(1000) t(i)", "");
        byte[] bytes = Files.readAllBytes(file);
        int length = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(bytes.length - 8);
        int start = bytes.length - 8 - length;
        var footer = Util.readFileMetaData(new ByteArrayInputStream(bytes, start, length));
        footer.getRow_groups().get(0).setNum_rows(488);
        var changed = new ByteArrayOutputStream();
        Util.writeFileMetaData(footer, changed);
        assertThat(changed.size()).isEqualTo(length);
        System.arraycopy(changed.toByteArray(), 0, bytes, start, length);
        Files.write(file, bytes);

        assertThatThrownBy(() -> FileSource.of(file).build().load())
                .hasMessageContaining("more rows than its row group");
    }

    @Test
    void damageAnywhere_givesAnErrorThatNamesTheFile_orAsManyRows() throws IOException {
        byte[] whole = Files.readAllBytes(
                write(folder.resolve("a.parquet"), MANY_TYPES + " LIMIT 60", ", COMPRESSION uncompressed"));
        Random random = new Random(2);
        int refused = 0;
        for (int i = 0; i < 500; i++) {
            byte[] bytes = whole.clone();
            bytes[random.nextInt(bytes.length)] ^= (byte) (1 << random.nextInt(8));
            Path file = Files.write(folder.resolve(i + ".parquet"), bytes);
            try {
                assertThat(FileSource.of(file).build().load()).hasSize(60);
            } catch (SourceException | DataException e) {
                assertThat(e).hasMessageContaining(file.toString());
                refused++;
            }
        }
        assertThat(refused).isPositive();
    }
}
