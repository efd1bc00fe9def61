package dev.millrace.files.internal.parquet;

import dev.millrace.rows.Row;
import dev.millrace.spi.SplitInfo;
import dev.millrace.files.internal.Texts;
import dev.millrace.spi.InputFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.spi.TableFormat;
import dev.millrace.spi.SplitReader;
import dev.millrace.files.internal.DataFile;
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
import org.jspecify.annotations.Nullable;

/** Parquet files, read by DuckDB. Their schemas are joined by name, and {@code key=value} folders add string columns. */
public final class ParquetTable implements TableFormat.Table {
    /** DuckDB's own partitioning would overwrite columns, and take in folders above the source. */
    private static final String READER = "read_parquet(?, int96_as = 'timestamp_ns', hive_partitioning = false)";

    private final Map<DataFile, Map<String, DuckType>> columns = new HashMap<>();
    private final Map<DataFile, Map<String, @Nullable Object>> folders = new HashMap<>();
    private final Map<DataFile, Length> lengths = new HashMap<>();
    private final Schema schema;

    public ParquetTable(List<DataFile> files, FileOptions options) {
        Schema found = Schema.empty();
        Map<List<String>, String> durationUnits = new HashMap<>();
        try (DuckDb database = new DuckDb()) {
            for (DataFile file : files) {
                ParquetFooter footer = new ParquetFooter(database, file);
                Map<String, DuckType> own = describe(database, file, footer, options);
                footer.durationUnits.forEach((path, unit) -> {
                    String earlier = durationUnits.putIfAbsent(path, unit);
                    if (earlier != null && !earlier.equals(unit) && options.reads(path.get(0))) {
                        throw new SourceException(
                                "%s has the durations of \"%s\" in %s, and earlier files in %s; read them as separate sources, or leave the column out with columns(...)"
                                        .formatted(file.path(), String.join(".", path), unit, earlier));
                    }
                });
                Map<String, ColumnType> types = new LinkedHashMap<>();
                own.forEach((name, type) -> types.put(name, type.type()));
                Map<String, @Nullable Object> added = PartitionFolders.of(file, options.types());
                added.keySet().removeAll(own.keySet());
                added.keySet().forEach(name -> types.put(name, ColumnType.STRING));
                folders.put(file, added);
                found = found.widen(Schema.of(types));
                columns.put(file, own);
                lengths.put(file, Length.of(footer.rows));
                
            }
        }
        schema = options.apply(found, files.get(0));
        columns.values().forEach(own -> own.keySet().retainAll(schema.names()));
        folders.values().forEach(own -> own.keySet().retainAll(schema.names()));
    }

    @Override
    public Schema schema() {
        return schema;
    }

    @Override
    public SplitInfo describe(InputFile file, SplitInfo known) {
        return known.withRows(requireNonNull(lengths.get((DataFile) file)).count());
    }


    @Override
    public SplitReader<Row> open(InputFile input, long firstRow, long to) {
 DataFile file = (DataFile) input;
                Map<String, DuckType> own = new LinkedHashMap<>(requireNonNull(columns.get(file)));
                Map<String, @Nullable Object> constants = requireNonNull(folders.get(file));
                if (own.isEmpty() && constants.isEmpty()) {
                    throw new SourceException(file.path() + " has none of the columns " + Texts.list(schema.names()));
                }
                if (own.isEmpty()) {
                    own.put("", DuckType.NOTHING);
                }
                String sql = own.values().stream()
                        .map(column -> column.sql().apply("source"))
                        .collect(Collectors.joining(", ", "SELECT ", " FROM " + READER + " source"));
                return ParquetBlocks.open(firstRow == 0 ? sql : sql + " OFFSET " + firstRow, file, firstRow, new ParquetBlocks.Layout(own, constants, schema, requireNonNull(lengths.get(file)).count()));
    }

    private static Map<String, DuckType> describe(
            DuckDb database, DataFile file, ParquetFooter footer, FileOptions options) {
        // DuckDB widens milliseconds to microseconds, and the file's own schema says where it did.
        Set<String> inMillis = database
                .query(
                        "SELECT name FROM parquet_schema(?) GROUP BY name HAVING bool_and(coalesce(converted_type = 'TIMESTAMP_MILLIS' OR logical_type LIKE 'Timestamp%MilliSeconds%', false))",
                        file)
                .stream()
                .map(row -> row.get(0))
                .collect(Collectors.toSet());
        Map<String, DuckType> types = new LinkedHashMap<>();
        Set<String> tooPrecise =
                database.query("SELECT name FROM parquet_schema(?) WHERE precision > 38", file).stream()
                        .map(row -> row.get(0))
                        .collect(Collectors.toSet());
        List<List<String>> described = database.query("DESCRIBE SELECT * FROM " + READER, file);
        boolean nestedTooPrecise = !footer.names.containsAll(tooPrecise);
        for (List<String> row : described) {
            String name = footer.names.get(types.size());
            try {
                if (footer.withRenamedFields.contains(name) && options.reads(name)) {
                    throw new DataException("column \"" + name
                            + "\" has fields whose names differ only in case; leave it out with columns(...)");
                }
                DuckType type = DuckType.parse(row.get(1), 2);
                if (type.type() instanceof ColumnType.Timestamp time && inMillis.contains(name)) {
                    type = DuckType.timestamp(TimeUnit.MILLISECONDS, time.zone());
                }
                ColumnType declared =
                        options.types().has(name) ? options.types().type(name) : ColumnType.NULL;
                boolean rounded = tooPrecise.contains(name)
                        || (nestedTooPrecise && !type.isFlat() && row.get(1).contains("DOUBLE"));
                if (rounded
                        && options.reads(name)
                        && !ColumnType.contains(
                                declared,
                                inner -> inner instanceof ColumnType.Dense dense
                                        && dense.element().isFloating())) {
                    throw new DataException(
                            "column \"" + name
                                    + "\" has decimals of more than 38 digits; set columnType(...) to float64 to round them, or columns(...) to leave it out");
                }
                types.put(name, type.declaredAs(declared, row.get(1)).inColumn(row.get(0)));
            } catch (DataException e) {
                throw DuckDb.failed(file, e);
            }
        }
        return types;
    }
}
