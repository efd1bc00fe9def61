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
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;

/** Decodes some columns of one file's rows. */
record CsvDecoder(CsvDialect dialect, Schema schema, List<CsvColumn> columns) implements TextBlock.Decoder {
    @Override
    public Rows decode(TextRows rows, int[] wanted, Map<Integer, DataException> bad) {
        BiConsumer<Integer, String> report =
                (place, problem) -> bad.computeIfAbsent(wanted[place], row -> rows.badRow(row, problem, null));
        CsvCells cells = new CsvCells(rows, dialect);
        List<CellDecoder> decoders = columns.stream()
                .map(column -> new CellDecoder(column, dialect, cells, wanted.length))
                .toList();
        for (int first = 0; first < wanted.length; first += cells.rows) {
            cells.load(wanted, first);
            for (Map.Entry<Integer, Integer> row : cells.miscounted.entrySet()) {
                report.accept(
                        first + row.getKey(),
                        "the row has %d fields, and the table has %d columns; correct it, or set delimiter(...) or skipLines(...) if those were misjudged"
                                .formatted(row.getValue(), cells.width));
            }
            for (CellDecoder decoder : decoders) {
                decoder.add(first, report);
            }
        }
        Storage[] decoded = decoders.stream().map(CellDecoder::finish).toArray(Storage[]::new);
        Rows all = new StructStorage(schema, decoded, wanted.length, new BitSet(0))
                .rows(Origins.range(Split.INDEXED, 0, wanted.length));
        return bad.isEmpty()
                ? all
                : all.select(IntStream.range(0, wanted.length)
                        .filter(i -> !bad.containsKey(wanted[i]))
                        .toArray());
    }
}
