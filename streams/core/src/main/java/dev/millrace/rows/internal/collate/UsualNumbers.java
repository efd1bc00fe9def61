package dev.millrace.rows.internal.collate;

import dev.millrace.rows.ColumnType;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.internal.storage.BadValue;
import dev.millrace.rows.internal.storage.Elements;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What most rows of an object column hold, as numbers. One odd record turns a column into objects for good, and a step that needs
 * numbers must then fail on that record alone.
 *
 * @param shape that of the first row with the usual number of dimensions
 */
public record UsualNumbers(ElementType element, int[] shape) {
    public static boolean areNeededFor(ColumnType type) {
        return ColumnType.contains(type, ColumnType.OBJECT::equals);
    }

    /** Throws for the first row if none has numbers in at least this many dimensions. */
    public static UsualNumbers among(@Nullable Object[] values, int leastRank) {
        Map<Integer, List<UsualNumbers>> byRank = new LinkedHashMap<>();
        ColumnBuilder.forEachPresent(values, (value, row) -> {
            ElementType element = DenseValues.elementOf(ColumnBuilder.typeOf(value));
            int[] shape = element == null ? new int[0] : DenseValues.shapeOf(value);
            if (element != null && shape.length >= leastRank) {
                byRank.computeIfAbsent(shape.length, unused -> new ArrayList<>())
                        .add(new UsualNumbers(element, shape));
            }
        });
        if (byRank.isEmpty()) {
            ColumnBuilder.forEachPresent(values, (value, row) -> {
                throw BadValue.notA(leastRank == 0 ? "numbers" : "an array or list of numbers", value);
            });
            return new UsualNumbers(ElementType.INT64, new int[leastRank]);
        }
        List<UsualNumbers> usual =
                byRank.values().stream().max(Comparator.comparing(List::size)).orElseThrow();
        return new UsualNumbers(
                usual.stream()
                        .filter(row -> Elements.count(row.shape) > 0) // An empty list shows no type.
                        .map(UsualNumbers::element)
                        .reduce((a, b) -> Objects.requireNonNullElse(a.widen(b), a))
                        .orElse(ElementType.INT64),
                usual.get(0).shape);
    }
}
