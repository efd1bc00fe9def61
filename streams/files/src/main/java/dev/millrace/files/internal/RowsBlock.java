package dev.millrace.files.internal;

import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.Arrays;
import java.util.Map;

/**
 * Rows in their file's own types, which decoding converts to the table's.
 *
 * @param unfit the rows of the file that have a value which those types cannot hold
 */
public record RowsBlock(long from, Rows rows, Schema schema, long bytes, Map<Long, DataException> unfit)
        implements TableBlock {
    public static RowsBlock of(DataFile file, long from, StructStorage columns, Schema schema) {
        return new RowsBlock(
                from,
                columns.rows(Origins.range(file.split(), from, columns.size())),
                schema,
                columns.bytes(0, columns.size()),
                Map.of());
    }

    @Override
    public int size() {
        return rows.size();
    }

    @Override
    public String text(int row) {
        return rows.get(row).toString();
    }

    @Override
    public TableBlock slice(long first, long end) {
        return new RowsBlock(
                first,
                rows.subList((int) (first - from), (int) (end - from)),
                schema,
                bytes / size() * (end - first),
                unfit);
    }

    @Override
    public Rows decode(int[] wanted, Map<Integer, DataException> bad) {
        for (int i = 0; !unfit.isEmpty() && i < wanted.length; i++) {
            DataException failure = unfit.get(from + wanted[i]);
            if (failure != null) {
                bad.put(wanted[i], failure);
            }
        }
        int[] good = unfit.isEmpty()
                ? wanted
                : Arrays.stream(wanted).filter(row -> !bad.containsKey(row)).toArray();
        return TableBlock.convert(
                good.length == size() ? rows : rows.select(good).compact(), from, bad, stored -> stored.as(schema));
    }
}
