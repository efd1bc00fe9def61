package dev.millrace.files.internal.partitions;

import static java.util.Objects.requireNonNull;

import dev.millrace.files.internal.DataFile;
import dev.millrace.files.internal.DerivedTable;
import dev.millrace.files.internal.FileOptions;
import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.spi.InputFile;
import dev.millrace.spi.TableFormat;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Files with a column for each {@code key=value} folder above them. A value in the file itself comes first. */
public final class PartitionedTable extends DerivedTable {
    private final Map<InputFile, Map<String, @Nullable Object>> constants;
    private final Schema schema;

    private PartitionedTable(
            TableFormat.Table files, Map<InputFile, Map<String, @Nullable Object>> constants, Schema schema) {
        super(files);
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
        TableFormat.Table stored =
                inspect(keys.containsAll(options.columns()) ? options.ofAllColumns() : options, keys, inspect);
        Map<String, ColumnType> types = stored.schema().toMap();
        keys.forEach(key -> types.putIfAbsent(key, ColumnType.STRING));
        return new PartitionedTable(stored, constants, options.apply(Schema.of(types), files.get(0)));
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

    @Override
    protected Rows derive(DataFile file, Rows rows, Schema wanted) {
        Map<String, @Nullable Object> values = requireNonNull(constants.get(file));
        Map<String, Column> columns = new LinkedHashMap<>();
        for (String name : wanted.names()) {
            Column own = rows.schema().has(name) ? rows.column(name) : null;
            Object value = values.get(name);
            // A folder's value is text unless declared, and fills only gaps of its own kind.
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
                                            ? Collections.nCopies(rows.size(), value)
                                            : own.toList().stream()
                                                    .map(given -> given != null ? given : value)
                                                    .toList()));
        }
        return Rows.of(columns).withOrigins(rows.origins());
    }
}
