package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import de.siegmar.fastcsv.reader.CsvReader;
import dev.millrace.files.FileSource;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.IntStream;
import org.duckdb.DuckDBPreparedStatement;

/** A table of 32 floats and a label, streamed from a file, shuffled in a window, in batches of 256. */
public final class FilesBench {
    private static final List<String> FEATURES =
            IntStream.range(0, 32).mapToObj(i -> "f" + i).toList();

    private FilesBench() {}

    /** Reads {@code table.csv} with declared types, or {@code table.parquet}. */
    public static Map<String, Race.Rate> run(Path file, Race.Plan plan) {
        boolean csv = file.toString().endsWith(".csv");
        FileSource.Builder source = FileSource.of(file).columnType("label", ColumnType.INT64);
        FEATURES.forEach(name -> source.columnType(name, ColumnType.FLOAT32));
        FileSource table = source.build();
        var inOrder =
                DataLoader.from(table).stack("x", ElementType.FLOAT32, FEATURES).batchSize(Passes.BATCH_SIZE);
        var loader = DataLoader.from(table)
                .stack("x", ElementType.FLOAT32, FEATURES)
                .shuffle(0)
                .batchSize(Passes.BATCH_SIZE)
                .build();

        long rows = 0;
        long checksum = 0;
        try (Run run = inOrder.build().open()) {
            for (Batch batch : run) {
                rows += batch.size();
                checksum += Passes.checksum(
                        batch.column("x").toFloatArray(), batch.column("label").toLongArray());
            }
        }
        // Not in turn with the limit: the next epoch would be read ahead during its passes, outside our own time.
        Map<String, Race.Rate> rates = new LinkedHashMap<>();
        try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                DeviceBatches batches = DeviceBatches.open(loader, manager)) {
            Passes.verify(loader, manager, "x", checksum);
            rates.putAll(new Race(rows, plan)
                    .enter("millrace", () -> Passes.touchEach(batches, "x"))
                    .run());
        }
        if (plan.withLimit()) {
            try (Connection database = duckDb()) {
                rates.putAll(new Race(rows, plan)
                        .enter(csv ? "split-only" : "scan-only", () -> csv ? split(file) : scan(database, file))
                        .run());
            } catch (SQLException e) {
                throw new IllegalStateException(e);
            }
        }
        return rates;
    }

    /** Finds each row's fields with FastCSV, which one thread has to do, and parses no number. */
    private static long split(Path file) {
        try (var reader = CsvReader.builder().ofCsvRecord(file)) {
            return reader.stream().count() - 1;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** It scans on one thread, downloads no extension, and stays open between passes. */
    private static Connection duckDb() throws SQLException {
        Properties settings = new Properties();
        settings.putAll(Map.of(
                "jdbc_stream_results",
                "true",
                "threads",
                "1",
                "async_threads",
                "1",
                "enable_external_file_cache",
                "false",
                "autoinstall_known_extensions",
                "false"));
        Connection database = DriverManager.getConnection("jdbc:duckdb:", settings);
        try (var statement = database.createStatement()) {
            statement.execute("SET max_streaming_buffer_size = '64KB'");
        }
        return database;
    }

    /** Has DuckDB stream every column, and reads no value. */
    private static long scan(Connection database, Path file) {
        try (var query = (DuckDBPreparedStatement) database.prepareStatement("FROM read_parquet(?)")) {
            query.setString(1, file.toString());
            long rows = 0;
            try (var result = query.query()) {
                while (result.nextChunk()) {
                    rows += result.chunk().rowCount();
                }
            }
            return rows;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
