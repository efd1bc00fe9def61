package dev.millrace.files.internal.partitions;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.text.TextBlock;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.spi.Block;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.SplitInfo;
import dev.millrace.spi.SplitReader;
import dev.millrace.spi.TableFormat;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Text files, with a column for each {@code key=value} folder above them. As in Parquet, a value in the file itself comes first. */
public final class PartitionedText implements TableFormat.Table {
    private final TableFormat.Table text;
    private final Map<InputFile, Map<String, @Nullable Object>> constants;
    private final Schema schema;

    private PartitionedText(
            TableFormat.Table text, Map<InputFile, Map<String, @Nullable Object>> constants, Schema schema) {
        this.text = text;
        this.constants = constants;
        this.schema = schema;
    }

    /** {@code inspect} makes the table of the files themselves. */
    public static TableFormat.Table of(
            List<DataFile> files, FileOptions options, Function<FileOptions, TableFormat.Table> inspect) {
        Map<InputFile, Map<String, @Nullable Object>> constants = new HashMap<>();
        Set<String> keys = new LinkedHashSet<>();
        for (DataFile file : files) {
            Map<String, @Nullable Object> own = PartitionFolders.of(file, options.types());
            constants.put(file, own);
            own.keySet().stream().filter(options::reads).forEach(keys::add);
        }
        if (keys.isEmpty()) {
            return inspect.apply(options);
        }
        TableFormat.Table text =
                inspect(keys.containsAll(options.columns()) ? options.ofAllColumns() : options, keys, inspect);
        Map<String, ColumnType> types = text.schema().toMap();
        keys.forEach(key -> types.putIfAbsent(key, ColumnType.STRING));
        return new PartitionedText(text, constants, options.apply(Schema.of(types), files.get(0)));
    }

    /** A key that a setting names may be in the files too, so it is left out only if they lack it. */
    private static TableFormat.Table inspect(
            FileOptions options, Set<String> keys, Function<FileOptions, TableFormat.Table> inspect) {
        try {
            return inspect.apply(options);
        } catch (FileOptions.NoSuchColumn absent) {
            if (!keys.contains(absent.column)) {
                throw absent;
            }
            return inspect(options.without(absent.column), keys, inspect);
        }
    }

    @Override
    public Schema schema() {
        return schema;
    }

    /** Returns the columns that only the folders give. */
    public Set<String> added() {
        return schema.names().stream().filter(name -> !text.schema().has(name)).collect(Collectors.toSet());
    }

    @Override
    public SplitInfo describe(InputFile file, SplitInfo known) {
        return text.describe(file, known);
    }

    @Override
    public SplitInfo measure(InputFile file, SplitInfo known) throws Exception {
        return text.measure(file, known);
    }

    @Override
    public SplitReader<Row> open(InputFile file, long from, long to) throws Exception {
        return open(file, from, to, schema);
    }

    @Override
    public SplitReader<Row> open(InputFile file, long from, long to, Schema wanted) throws Exception {
        Map<String, ColumnType> stored = text.schema().toMap();
        stored.keySet().retainAll(wanted.names());
        SplitReader<Row> reader = text.open(file, from, to, stored.isEmpty() ? text.schema() : Schema.of(stored));
        Map<String, @Nullable Object> values = requireNonNull(constants.get(file));
        return new SplitReader<>() {
            @Override
            public @Nullable Block<Row> next() throws Exception {
                TextBlock block = (TextBlock) reader.next();
                return block == null
                        ? null
                        : new TextBlock(
                                block.rows(),
                                (lines, rows, bad) ->
                                        complete(block.decoder().decode(lines, rows, bad), values, wanted));
            }

            @Override
            public void close() throws Exception {
                reader.close();
            }
        };
    }

    private static Rows complete(Rows stored, Map<String, @Nullable Object> values, Schema wanted) {
        Map<String, Column> columns = new LinkedHashMap<>();
        for (String name : wanted.names()) {
            Column own = stored.schema().has(name) ? stored.column(name) : null;
            Object value = values.get(name);
            // A folder's value is text unless its type is declared, so it fills gaps only where it is of the column's
            // kind.
            boolean fills = own == null
                    || (own.missingCount() > 0
                            && value != null
                            && (value instanceof String) == wanted.type(name).equals(ColumnType.STRING));
            columns.put(
                    name,
                    !fills
                            ? own
                            : Column.of(
                                    wanted.type(name),
                                    own == null
                                            ? Collections.nCopies(stored.size(), value)
                                            : own.toList().stream()
                                                    .map(given -> given != null ? given : value)
                                                    .toList()));
        }
        return Rows.of(columns).withOrigins(stored.origins());
    }
}
