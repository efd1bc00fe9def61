package dev.millrace.files.internal.parquet;

import dev.millrace.files.internal.DataFile;
import static java.util.Objects.requireNonNull;

import dev.millrace.streams.SourceException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.Callable;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;

/** A private, in-memory DuckDB that reads local Parquet files and nothing else. */
final class DuckDb implements AutoCloseable {
    private final Connection connection;
    private final LocalCopy local = new LocalCopy();

    DuckDb() {
        this(DuckDb::start);
    }

    private DuckDb(Callable<Connection> connect) {
        try {
            connection = connect.call();
            try (Statement statement = connection.createStatement()) {
                // What is scanned is then still in the processor's cache when it is copied.
                statement.execute("SET max_streaming_buffer_size = '64KB'");
            }
        } catch (Exception e) {
            throw new SourceException("Cannot start DuckDB, which reads Parquet: " + e.getMessage(), e);
        }
    }


    private static Connection start() throws SQLException {
        Properties settings = new Properties();
        settings.putAll(Map.of(
                "autoinstall_known_extensions",
                "false", // These two download code.
                "autoload_known_extensions",
                "false",
                "jdbc_stream_results",
                "true",
                "enable_external_file_cache",
                "false", // It grows with the file.
                "temp_directory",
                "",
                // More threads stream no faster, and spin on the cores that decode and train.
                "threads",
                "1",
                "async_threads",
                "1"));
        return requireNonNull(new DuckDBDriver().connect("jdbc:duckdb:", settings));
    }

    /** Prepares a query whose one parameter is the file. */
    PreparedStatement prepare(String sql, DataFile file) throws SQLException {
        Path path = local.pathOf(file);
        PreparedStatement statement = connection.prepareStatement(sql);
        // DuckDB takes every path as a glob, in which a character stands for itself inside brackets.
        statement.setString(1, path.toAbsolutePath().toString().replaceAll("[*?\\[]", "[$0]"));
        return statement;
    }

    /** Runs a small query, and returns its rows as text. */
    List<List<String>> query(String sql, DataFile file) {
        try (PreparedStatement statement = prepare(sql, file);
                ResultSet result = statement.executeQuery()) {
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                    row.add(String.valueOf(result.getString(i)));
                }
                rows.add(row);
            }
            return rows;
        } catch (SQLException e) {
            throw failed(file, e);
        }
    }

    static SourceException failed(DataFile file, Exception cause) {
        String reason = String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
        return new SourceException("Cannot read " + file.path() + " as Parquet: " + reason, cause);
    }

    @Override
    public void close() {
        try (local) {
            connection.close();
        } catch (SQLException e) {
            throw new SourceException("Cannot close DuckDB: " + e.getMessage(), e);
        }
    }
}
