package dev.millrace.files.internal.jsonl;

import dev.millrace.files.internal.FileOptions;
import dev.millrace.files.internal.text.TextRows;
import dev.millrace.internal.Shown;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.streams.internal.json.JsonMaps;
import dev.millrace.streams.internal.records.ColumnDecoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Some lines of a file while they are decoded: as columns if they allow it, and otherwise as maps. */
final class JsonRows {
    private final TextRows lines;
    private final Map<Integer, DataException> bad;
    private final int[] wanted;
    private final ColumnDecoder<Map<String, @Nullable Object>> decoder;

    /** Puts the lines that are no JSON objects in {@code bad}, as it later does those that fit no column. */
    JsonRows(
            TextRows lines,
            int[] wanted,
            Predicate<String> keys,
            FileOptions options,
            Map<Integer, DataException> bad) {
        this.lines = lines;
        this.wanted = wanted;
        this.bad = bad;
        decoder = new ColumnDecoder<>(
                table -> new JsonMaps(table, keys, options::markersOf, options.types()), wanted.length, true);
        for (int row : wanted) {
            try {
                decoder.add(lines.text(), lines.start(row), lines.end(row));
            } catch (DataException e) {
                // A row that parses is UTF-8.
                lines.slice(lines.firstRow() + row, lines.firstRow() + row + 1).checkEncoding();
                String line = lines.string(row).strip();
                bad.put(
                        row,
                        line.startsWith("{") && !line.equals("{")
                                ? lines.badRow(row, e.problem(), null)
                                : lines.badRow(
                                        row,
                                        "expected one whole JSON object, got " + Shown.quoted(line)
                                                + "; rows must be objects, one on each line or all in one array, with no comments",
                                        null));
            }
        }
    }

    int[] goodRows() {
        return Arrays.stream(wanted).filter(row -> !bad.containsKey(row)).toArray();
    }

    /** See {@link ColumnDecoder#columns}. */
    @Nullable
    StructStorage columns() {
        return decoder.columns();
    }

    Rows collate(Collator collator, UnaryOperator<Object> convert) {
        Iterator<Map<String, @Nullable Object>> maps = decoder.objects().iterator();
        List<Object> values = new ArrayList<>();
        List<Integer> rows = new ArrayList<>();
        for (int row : goodRows()) {
            try {
                values.add(convert.apply(maps.next()));
                rows.add(row);
            } catch (DataException e) {
                bad.put(row, lines.badRow(row, e.problem(), e.getCause()));
            }
        }
        while (true) {
            try {
                return collator.collate(values, Origins.range(Split.INDEXED, 0, values.size()));
            } catch (DataException e) {
                int at = (int) e.origin().orElseThrow(() -> e).offset();
                values.remove(at);
                int row = rows.remove(at);
                bad.put(row, lines.badRow(row, e.problem(), e.getCause()));
            }
        }
    }
}
