package dev.millrace.streams.internal.steps;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.Column;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Packed;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.internal.storage.DenseStorage;
import dev.millrace.rows.internal.storage.ListStorage;
import dev.millrace.rows.internal.storage.Storage;
import dev.millrace.rows.internal.storage.StructStorage;
import dev.millrace.streams.Chunk;
import dev.millrace.streams.Step;
import dev.millrace.streams.internal.chunks.RowSteps;
import dev.millrace.streams.internal.chunks.Tabling;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Leaves of each row only what a {@link RowPacker} packs, as lists of numbers, and finds the rows that cannot be packed. It keeps no state.
 *
 * @param columns the tokens, and then those that go along with them
 * @param longest the most tokens that a document may have
 */
public record Documents(List<String> columns, int longest, Tabling tabling) implements Step<Object, Row> {
    @Override
    public Chunk<Row> apply(Chunk<Object> chunk) {
        List<?> values = chunk.values();
        boolean hasSchema = values instanceof Rows;
        return RowSteps.<Row, Chunk<Row>>dropping(
                tabling.apply(chunk), rest -> rest.isEmpty() ? rest : rest.withValues(listsOf(rest.rows(), hasSchema)));
    }

    private Rows listsOf(Rows rows, boolean hasSchema) {
        Map<String, Storage> lists = new LinkedHashMap<>();
        for (String name : columns) {
            // Among objects, a value that is not there may as well be a misspelt name.
            for (int row = 0; row < rows.size() && !(hasSchema && rows.schema().has(name)); row++) {
                if (!rows.schema().has(name) || rows.column(name).isMissing(row)) {
                    throw new DataException(
                            rows.origins().get(row),
                            "it has no value for \"" + name + "\" to pack"
                                    + (rows.schema().has(name)
                                            ? ""
                                            : "; the columns are "
                                                    + rows.schema().names()),
                            null);
                }
            }
            lists.put(name, listsIn(rows, name));
        }
        ListStorage tokens = (ListStorage) requireNonNull(lists.get(columns.get(0)));
        lists.forEach((name, values) -> checkLengths(tokens, name, (ListStorage) values, rows.origins()));
        return StructStorage.of(lists, rows.size(), new BitSet(0)).rows(rows.origins());
    }

    private static ListStorage listsIn(Rows rows, String name) {
        Column column = rows.column(name);
        if (column.type() instanceof ColumnType.ListOf
                && column.view().stored() instanceof ListStorage lists
                && lists.items() instanceof DenseStorage numbers
                && numbers.equals(lists.numbers())
                && !numbers.hasMissing()) {
            return lists;
        }
        Packed packed = packed(column, rows.origins());
        if (packed.values().rank() != 1) {
            throw new DataException(
                    rows.origins().get(0), "pack takes flat lists, and \"" + name + "\" holds " + column.type(), null);
        }
        return new ListStorage(
                (int[]) packed.offsets().as(ElementType.INT32).array(),
                new DenseStorage(
                        ColumnType.dense(packed.values().element()),
                        packed.values().size(),
                        packed.values().array(),
                        new BitSet(0)),
                new BitSet(0));
    }

    /** A record of the wrong type that comes alone must be a bad record, as it is among others. */
    private static Packed packed(Column column, Origins origins) {
        try {
            return column.pack();
        } catch (DataException e) {
            throw e.origin().isPresent() ? e : new DataException(origins.get(0), e.problem(), e);
        }
    }

    private void checkLengths(ListStorage tokens, String name, ListStorage values, Origins origins) {
        for (int row = 0; row < tokens.size(); row++) {
            if (tokens.length(row) > longest) {
                throw new DataException(
                        origins.get(row),
                        "a document of %d tokens cannot stay whole in a row of %d; cut it in a flatMap, filter it out, or use longer rows"
                                .formatted(tokens.length(row), longest),
                        null);
            }
            if (values.length(row) != tokens.length(row)) {
                throw new DataException(
                        origins.get(row),
                        "\"%s\" has %d values for %d tokens".formatted(name, values.length(row), tokens.length(row)),
                        null);
            }
        }
    }
}
