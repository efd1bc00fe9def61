package dev.millrace.files.internal.parquet;

import dev.millrace.rows.Row;
import dev.millrace.files.internal.TableBlock;
import dev.millrace.spi.SplitReader;
import dev.millrace.files.internal.DataFile;
import dev.millrace.rows.Column;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.Weigher;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.duckdb.DuckDBChunkedResult;
import org.duckdb.DuckDBPreparedStatement;
import org.jspecify.annotations.Nullable;

/** The rows of one query on a Parquet file. Flat columns are copied from DuckDB's vectors; nested ones need JDBC. */
final class ParquetBlocks implements SplitReader<Row> {
    private static final int NESTED_ROWS = 1024;
    private static final long NESTED_BYTES = 4L << 20;

    private final DuckDb database;
    private final DataFile file;
    private final Map<String, DuckType> columns;
    private final Map<String, @Nullable Object> constants;
    private final Schema schema;
    private final PreparedStatement statement;
    private final AutoCloseable result;
    private final long end;
    private long row;

    /** Rows in their file's own types, which decoding converts to the table's. */
    record Block(DataFile file, long from, Rows rows, Schema schema) implements TableBlock {
        @Override
        public int size() {
            return rows.size();
        }

        @Override
        public String text(int row) {
            return rows.get(row).toString();
        }

        @Override
        public Rows decode(int[] wanted, Map<Integer, DataException> bad) {
            Rows all = rows.withOrigins(Origins.range(file.split(), from, size()));
            while (true) {
                try {
                    return (wanted.length == size() ? all : all.select(wanted).compact()).as(schema);
                } catch (DataException e) {
                    int failed = (int) (e.origin().orElseThrow(() -> e).offset() - from);
                    bad.put(failed, e);
                    wanted =
                            Arrays.stream(wanted).filter(each -> each != failed).toArray();
                }
            }
        }
    }

    /** What is read from the file, what its folders add, the table's schema, and the file's number of rows. */
    record Layout(Map<String, DuckType> columns, Map<String, @Nullable Object> constants, Schema schema, long rows) {}

    private ParquetBlocks(DuckDb database, DataFile file, long firstRow, Layout layout, PreparedStatement statement)
            throws SQLException {
        this.database = database;
        this.file = file;
        columns = layout.columns;
        constants = layout.constants;
        schema = layout.schema;
        this.statement = statement;
        row = firstRow;
        end = layout.rows;
        try {
            result = columns.values().stream().allMatch(DuckType::isFlat)
                    ? ((DuckDBPreparedStatement) statement).query()
                    : statement.executeQuery();
        } catch (SQLException | RuntimeException e) {
            statement.close();
            throw e;
        }
    }

    static ParquetBlocks open(String sql, DataFile file, long firstRow, Layout layout) {
        DuckDb own = new DuckDb();
        try {
            return new ParquetBlocks(own, file, firstRow, layout, own.prepare(sql, file));
        } catch (SQLException | RuntimeException e) {
            own.close();
            throw DuckDb.failed(file, e);
        }
    }

    @Override
    public @Nullable Block next() {
        try {
            Map<String, Column> read =
                    result instanceof DuckDBChunkedResult chunks ? flat(chunks) : nested((ResultSet) result);
            int size = read.values().stream().mapToInt(Column::size).findAny().orElse(0);
            constants.forEach(
                    (name, value) -> read.put(name, Column.of(schema.type(name), Collections.nCopies(size, value))));
            Rows rows = Rows.of(read);
            row += rows.size();
            if (rows.isEmpty() && row < end) {
                failShort();
            }
            return rows.isEmpty() ? null : new Block(file, row - rows.size(), rows, schema);
        } catch (SQLException | RuntimeException e) {
            throw DuckDb.failed(file, e);
        }
    }

    /** The driver ends a chunked result in silence when reading fails. Only its other kind of result says why. */
    private void failShort() throws SQLException {
        if (result instanceof DuckDBChunkedResult chunks) {
            chunks.close();
            try (ResultSet again = statement.executeQuery()) {
                while (again.next()) {
                    // On to the row that fails.
                }
            }
        }
        throw new SQLException("it ends after " + row + " of its " + end + " rows");
    }

    private Map<String, Column> flat(DuckDBChunkedResult chunks) {
        Map<String, Column> read = new LinkedHashMap<>();
        if (chunks.nextChunk()) {
            columns.forEach((name, type) ->
                    read.put(name, DuckVectors.copy(chunks.chunk().vector(read.size()), type.type())));
        }
        return read;
    }

    private Map<String, Column> nested(ResultSet rows) throws SQLException {
        List<DuckType> types = List.copyOf(columns.values());
        List<List<@Nullable Object>> values = Stream.<List<@Nullable Object>>generate(ArrayList::new)
                .limit(types.size())
                .toList();
        long bytes = 0;
        for (int count = 0; count < NESTED_ROWS && bytes < NESTED_BYTES && !rows.isClosed() && rows.next(); count++) {
            for (int i = 0; i < types.size(); i++) {
                Object value = types.get(i).value(rows.getObject(i + 1));
                bytes += new Weigher().next(value);
                values.get(i).add(value);
            }
        }
        Map<String, Column> read = new LinkedHashMap<>();
        columns.forEach((name, type) -> read.put(name, Column.of(type.type(), values.get(read.size()))));
        return read;
    }

    @Override
    public void close() {
        try (database;
                statement) {
            result.close();
        } catch (Exception e) {
            throw DuckDb.failed(file, e);
        }
    }
}
