package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.ArraySlice;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.ColumnView;
import dev.millrace.rows.internal.storage.ListStorage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column of arrays or lists as the numbers of each row, or null for a missing one.
 *
 * @param rank what the type shows even when every row is empty
 */
public record ArrayRows(
        ElementType element, int rank, @Nullable ArraySlice[] rows) {
    public static ArrayRows of(ColumnView view) {
        ColumnType type = view.type();
        if (UsualNumbers.areNeededFor(type)) {
            return ofObjects(view.values());
        }
        ElementType element = type.equals(ColumnType.NULL) ? ElementType.INT64 : DenseValues.elementOf(type);
        if (element == null
                || (type instanceof ColumnType.Dense dense && dense.shape().isEmpty())) {
            throw new BadValue("only arrays and lists of numbers can be padded or packed, not " + type);
        }
        @Nullable ArraySlice[] rows = new ArraySlice[view.size()];
        @Nullable Object[] others = new Object[rows.length];
        for (int i = 0; i < rows.length; i++) {
            rows[i] = view.source(i) instanceof ListStorage list ? list.slice(view.row(i)) : null;
            others[i] = rows[i] == null ? view.source(i).get(view.row(i)) : null;
        }
        ColumnBuilder.forEachPresent(
                others, (row, i) -> rows[i] = ArraySlice.of(DenseValues.tensorOf(coded(row, type), element)));
        return new ArrayRows(element, Math.max(1, rankOf(type)), rows);
    }

    private static ArrayRows ofObjects(@Nullable Object[] values) {
        UsualNumbers usual = UsualNumbers.among(values, 1);
        int rank = usual.shape().length;
        @Nullable ArraySlice[] rows = new ArraySlice[values.length];
        ColumnBuilder.forEachPresent(values, (value, row) -> {
            Tensor tensor = DenseValues.tensorOf(value, usual.element());
            if (tensor.size() > 0 && tensor.rank() != rank) {
                throw new BadValue("expected an array or list of rank " + rank + ", got rank " + tensor.rank());
            }
            rows[row] = ArraySlice.of(tensor);
        });
        return new ArrayRows(usual.element(), rank, rows);
    }

    /** Returns a list with codes in place of its categories. */
    private static Object coded(Object value, ColumnType type) {
        if (type instanceof ColumnType.ListOf list && !(list.item() instanceof ColumnType.Dense)) {
            return ((List<?>) value)
                    .stream()
                            .map(item -> item == null ? null : coded(item, list.item()))
                            .toList();
        }
        return type instanceof ColumnType.Category category ? Categories.codeOf(category.vocabulary(), value) : value;
    }

    private static int rankOf(ColumnType type) {
        return type instanceof ColumnType.ListOf list
                ? 1 + rankOf(list.item())
                : type instanceof ColumnType.Dense dense ? dense.shape().size() : 0;
    }
}
