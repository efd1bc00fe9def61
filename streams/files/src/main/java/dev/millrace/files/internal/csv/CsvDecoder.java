package dev.millrace.files.internal.csv;

import dev.millrace.files.internal.text.TextBlock;
import dev.millrace.files.internal.text.TextRows;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Schema;
import dev.millrace.rows.Split;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Decodes some columns of one file's rows. */
record CsvDecoder(CsvDialect dialect, Schema schema, List<CsvColumn> columns) implements TextBlock.Decoder {
    @Override
    public Rows decode(TextRows rows, int[] wanted, Map<Integer, DataException> bad) {
        CsvFields record = dialect.splitter();
        CellDecoder[] cells = new CellDecoder[columns.size()];
        Arrays.setAll(cells, i -> new CellDecoder(columns.get(i), dialect, record, wanted.length));
        for (int i = 0; i < wanted.length; i++) {
            String problem = decode(rows, wanted[i], record, cells, i);
            if (problem != null) {
                bad.put(wanted[i], rows.badRow(wanted[i], problem, null));
            }
        }
        Storage[] decoded = new Storage[cells.length];
        Arrays.setAll(decoded, i -> cells[i].finish());
        Rows all = new StructStorage(schema, decoded, wanted.length, new BitSet(0)).rows(Origins.range(Split.INDEXED, 0, wanted.length));
        return bad.isEmpty() ? all : all.select(IntStream.range(0, wanted.length).filter(i -> !bad.containsKey(wanted[i])).toArray());
    }

    /** Returns the row's first problem, or null. */
    private @Nullable String decode(TextRows rows, int row, CsvFields record, CellDecoder[] cells, int place) {
        if (!split(rows, row, record)) {
            for (CellDecoder cell : cells) {
                cell.addMissing(place);
            }
            return rows.start(row) == rows.end(row) ? null
                    : "the row has %d fields, and the table has %d columns; correct it, or set delimiter(...) or skipLines(...) if those were misjudged"
                            .formatted(record.count, dialect.positions().size());
        }
        String first = null;
        for (CellDecoder cell : cells) {
            String problem = cell.add(place);
            first = first != null ? first : problem;
        }
        return first;
    }

    /** Returns false for a row with every value missing, and for one with the wrong number of fields. */
    static boolean split(TextRows rows, int row, CsvFields record) {
        record.split(rows.text(), rows.start(row), rows.end(row));
        record.undouble();
        return rows.start(row) < rows.end(row) && record.isWhole();
    }
}
