package dev.millrace.files;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Schema;
import dev.millrace.sampling.Length;
import dev.millrace.streams.SourceException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Parquet files, read by DuckDB. Their schemas are joined by name, and {@code key=value} folders add string columns. */
final class ParquetTable implements Table {
    private final Map<DataFile, Map<String, DuckType>> columns = new HashMap<>();
    private final Map<DataFile, Length> lengths = new HashMap<>();
    private final Schema schema;

    ParquetTable(List<DataFile> files, FileOptions options) {
        Schema found = Schema.empty();
        try (DuckDb database = new DuckDb()) {
            for (DataFile file : files) {
                Map<String, DuckType> own = describe(database, file, options);
                Map<String, ColumnType> types = new LinkedHashMap<>();
                own.forEach((name, type) -> types.put(name, type.type()));
                found = found.widen(Schema.of(types));
                columns.put(file, own);
                String rows = database.query("SELECT num_rows FROM parquet_file_metadata(?)", file)
                        .get(0)
                        .get(0);
                lengths.put(file, Length.of(Long.parseLong(rows)));
            }
        }
        Map<String, ColumnType> types = new LinkedHashMap<>();
        for (String name : options.select(found.names(), files.get(0))) {
            types.put(name, options.types().has(name) ? options.types().type(name) : found.type(name));
        }
        schema = Schema.of(types);
        columns.values().forEach(own -> own.keySet().retainAll(types.keySet()));
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public Length rows(DataFile file) {
        return requireNonNull(lengths.get(file));
    }

    @Override
    public Opener connect() {
        DuckDb database = new DuckDb();
        return new Opener() {
            @Override
            public Blocks<?> open(DataFile file, long firstRow) {
                Map<String, DuckType> own = new LinkedHashMap<>(requireNonNull(columns.get(file)));
                if (own.isEmpty()) {
                    throw new SourceException(file.path() + " has none of the columns " + Texts.list(schema.names()));
                }
                String sql = own.entrySet().stream()
                        .map(column -> column.getValue().sql().apply("source." + DuckType.quoted(column.getKey())))
                        .collect(Collectors.joining(", ", "SELECT ", " FROM " + reader(file) + " source"));
                return ParquetBlocks.open(
                        database, firstRow == 0 ? sql : sql + " OFFSET " + firstRow, file, firstRow, own, schema);
            }

            @Override
            public void close() {
                database.close();
            }
        };
    }

    private static String reader(DataFile file) {
        boolean partitioned = file.split().name().matches("(?s).*=.*/.*");
        return "read_parquet(?, int96_as = 'timestamp_ns', hive_partitioning = "
                + (partitioned ? "true, hive_types_autocast = false)" : "false)");
    }

    private static Map<String, DuckType> describe(DuckDb database, DataFile file, FileOptions options) {
        // DuckDB widens milliseconds to microseconds, and the file's own schema says where it did.
        Set<String> inMillis = database
                .query(
                        "SELECT name FROM parquet_schema(?) GROUP BY name HAVING bool_and(coalesce(converted_type = 'TIMESTAMP_MILLIS' OR logical_type LIKE 'Timestamp%MilliSeconds%', false))",
                        file)
                .stream()
                .map(row -> row.get(0))
                .collect(Collectors.toSet());
        Map<String, DuckType> types = new LinkedHashMap<>();
        for (List<String> row : database.query("DESCRIBE SELECT * FROM " + reader(file), file)) {
            String name = row.get(0);
            try {
                DuckType type = DuckType.parse(row.get(1), 2);
                if (type.type() instanceof ColumnType.Timestamp time && inMillis.contains(name)) {
                    type = DuckType.timestamp(TimeUnit.MILLISECONDS, time.zone());
                }
                boolean asText =
                        options.types().has(name) && options.types().type(name).equals(ColumnType.STRING);
                types.put(name, asText ? DuckType.text() : type);
            } catch (DataException e) {
                throw DuckDb.failed(file, e);
            }
        }
        return types;
    }
}
