package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.storage.BadValue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column of arrays or lists as a tensor for each row, or null for a missing one.
 *
 * @param rank what the type shows even when every row is empty
 */
public record ArrayRows(
        ElementType element, int rank, @Nullable Tensor[] rows) {
    public static ArrayRows of(ColumnType type, @Nullable Object[] values) {
        if (UsualNumbers.areNeededFor(type)) {
            return ofObjects(values);
        }
        ElementType element = type.equals(ColumnType.NULL) ? ElementType.INT64 : DenseValues.elementOf(type);
        if (element == null
                || (type instanceof ColumnType.Dense dense && dense.shape().isEmpty())) {
            throw new BadValue("only arrays and lists of numbers can be padded or packed, not " + type);
        }
        @Nullable Tensor[] rows = new Tensor[values.length];
        ColumnBuilder.forEachPresent(values, (row, i) -> rows[i] = DenseValues.tensorOf(coded(row, type), element));
        return new ArrayRows(element, Math.max(1, rankOf(type)), rows);
    }

    private static ArrayRows ofObjects(@Nullable Object[] values) {
        UsualNumbers usual = UsualNumbers.among(values, 1);
        int rank = usual.shape().length;
        @Nullable Tensor[] rows = new Tensor[values.length];
        ColumnBuilder.forEachPresent(values, (value, row) -> {
            Tensor tensor = DenseValues.tensorOf(value, usual.element());
            if (tensor.size() > 0 && tensor.rank() != rank) {
                throw new BadValue("expected an array or list of rank " + rank + ", got rank " + tensor.rank());
            }
            rows[row] = tensor;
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
