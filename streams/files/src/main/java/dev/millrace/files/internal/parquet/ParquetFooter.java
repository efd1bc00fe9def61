package dev.millrace.files.internal.parquet;

import dev.millrace.files.internal.Texts;
import dev.millrace.files.internal.DataFile;
import dev.millrace.rows.DataException;
import dev.millrace.rows.internal.storage.Limits;
import dev.millrace.streams.SourceException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.flatbuf.Field;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.Type;

/** What a Parquet file says of itself, where DuckDB's description of it differs or is silent. */
final class ParquetFooter {
    /** The columns' own names. DuckDB renames one that differs from an earlier one only in case. */
    final List<String> names = new ArrayList<>();

    /** The columns that have such fields inside them. */
    final Set<String> withRenamedFields = new HashSet<>();

    /** Parquet stores a duration as a bare number, and Arrow's writers note its unit. By path, from the column's name. */
    final Map<List<String>, String> durationUnits = new LinkedHashMap<>();

    final long rows;
    final long rowGroups;

    ParquetFooter(DuckDb database, DataFile file) {
        List<String> counts = database.query("SELECT num_rows, num_row_groups FROM parquet_file_metadata(?)", file)
                .get(0);
        rows = Long.parseLong(counts.get(0));
        rowGroups = Long.parseLong(counts.get(1));
        readNames(database.query("SELECT name, coalesce(num_children, 0) FROM parquet_schema(?)", file)
                .iterator());
        if (Set.copyOf(names).size() < names.size()) {
            throw new SourceException(file.path() + " has two columns of one name, among " + Texts.list(names));
        }
        try {
            for (List<String> row : database.query(
                    "SELECT decode(value) FROM parquet_kv_metadata(?) WHERE key = 'ARROW:schema'", file)) {
                ByteBuffer bytes =
                        ByteBuffer.wrap(Base64.getDecoder().decode(row.get(0))).order(ByteOrder.LITTLE_ENDIAN);
                // The message follows its length, and in all but the oldest files a marker of -1.
                Message message = Message.getRootAsMessage(bytes.position(bytes.getInt(0) == -1 ? 8 : 4));
                var schema = (org.apache.arrow.flatbuf.Schema) message.header(new org.apache.arrow.flatbuf.Schema());
                IntStream.range(0, schema.fieldsLength()).forEach(i -> findDurations(schema.fields(i), List.of()));
            }
        } catch (RuntimeException e) {
            throw DuckDb.failed(file, new DataException("its Arrow schema is damaged"));
        }
    }

    /** The elements are in depth-first order, each with its number of children. */
    private void readNames(Iterator<List<String>> elements) {
        for (int columns = Integer.parseInt(elements.next().get(1)); columns > 0; columns--) {
            List<String> column = elements.next();
            names.add(column.get(0));
            if (hasRenamedFields(column, elements)) {
                withRenamedFields.add(column.get(0));
            }
        }
    }

    private static boolean hasRenamedFields(List<String> group, Iterator<List<String>> elements) {
        Set<String> seen = new HashSet<>();
        boolean renamed = false;
        for (int fields = Integer.parseInt(group.get(1)); fields > 0; fields--) {
            List<String> field = elements.next();
            renamed |= !seen.add(field.get(0).toLowerCase(Locale.ROOT));
            renamed |= hasRenamedFields(field, elements);
        }
        return renamed;
    }

    private void findDurations(Field field, List<String> parent) {
        List<String> path = Stream.concat(parent.stream(), Stream.of(String.valueOf(field.name())))
                .toList();
        if (field.typeType() == Type.Duration) {
            var duration = (org.apache.arrow.flatbuf.Duration) field.type(new org.apache.arrow.flatbuf.Duration());
            durationUnits.put(
                    path,
                    org.apache.arrow.flatbuf.TimeUnit.name(duration.unit()).toLowerCase(Locale.ROOT) + "s");
        }
        for (int i = 0; i < field.childrenLength() && path.size() <= Limits.MAX_DEPTH; i++) {
            findDurations(field.children(i), path);
        }
    }
}
