package dev.millrace.outside;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.spi.CheckpointStore;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Checkpoints in the table {@code files (name VARCHAR PRIMARY KEY, content BLOB)}. */
public record TableStore(String url) implements CheckpointStore {
    @Override
    public List<String> list() throws IOException {
        return run("SELECT name FROM files").stream()
                .map(name -> new String(name, UTF_8))
                .toList();
    }

    @Override
    public InputStream read(String name) throws IOException {
        return new ByteArrayInputStream(run("SELECT content FROM files WHERE name = ?", name).stream()
                .findFirst()
                .orElseThrow(() -> new NoSuchFileException(name)));
    }

    @Override
    public void write(String name, InputStream content, long size) throws IOException {
        run("MERGE INTO files KEY (name) VALUES (?, ?)", name, content.readAllBytes());
    }

    @Override
    public void delete(String name) throws IOException {
        run("DELETE FROM files WHERE name = ?", name);
    }

    private List<byte[]> run(String sql, Object... values) throws IOException {
        try (Connection database = DriverManager.getConnection(url);
                PreparedStatement statement = database.prepareStatement(sql)) {
            for (int i = 0; i < values.length; i++) {
                statement.setObject(i + 1, values[i]);
            }
            List<byte[]> results = new ArrayList<>();
            for (ResultSet rows = statement.execute() ? statement.getResultSet() : null;
                    rows != null && rows.next(); ) {
                results.add(rows.getBytes(1));
            }
            return results;
        } catch (SQLException e) {
            throw new IOException(e);
        }
    }
}
