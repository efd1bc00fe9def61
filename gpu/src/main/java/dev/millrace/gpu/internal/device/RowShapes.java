package dev.millrace.gpu.internal.device;

import ai.djl.ndarray.types.Shape;
import dev.millrace.rows.Column;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Rows;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** Decides which row is at fault when those of one array differ in shape. The batch's first may be the odd one. */
public final class RowShapes {
    private final Map<String, List<Integer>> first = new ConcurrentHashMap<>();

    /** Keeps the first shape that each array has had in this model's life. */
    public void note(String array, Shape batch) {
        first.computeIfAbsent(array, unused -> ofRow(batch));
    }

    boolean knows(String array) {
        return first.containsKey(array);
    }

    boolean differs(String array, Shape batch) {
        return knows(array) && !ofRow(batch).equals(first.get(array));
    }

    /**
     * Names a row whose shape is not the first one, or else not that of most rows.
     *
     * @throws DataException if the rows have no usual shape, so that none is to blame
     */
    Optional<DataException> findOdd(Rows rows, String name) {
        Column column = rows.column(name);
        Map<List<Integer>, Integer> counts = new LinkedHashMap<>();
        Map<List<Integer>, Integer> firstRows = new LinkedHashMap<>();
        IntStream.range(0, column.type().layout() == null ? rows.size() : 0)
                .filter(row -> !column.isMissing(row))
                .forEach(row -> {
                    List<Integer> shape =
                            rows.subList(row, row + 1).column(name).denseType().shape();
                    counts.merge(shape, 1, Integer::sum);
                    firstRows.putIfAbsent(shape, row);
                });
        if (counts.size() < 2) {
            return Optional.empty();
        }
        boolean known = counts.containsKey(first.get(name));
        Map.Entry<List<Integer>, Integer> usual = counts.entrySet().stream()
                .filter(count -> !known || count.getKey().equals(first.get(name)))
                .max(Comparator.comparing(Map.Entry::getValue))
                .orElseThrow();
        firstRows.remove(usual.getKey());
        Map.Entry<List<Integer>, Integer> odd = firstRows.entrySet().iterator().next();
        DataException failure = new DataException(
                rows.origins().get(odd.getValue()),
                "column \"%s\": expected shape %s, got %s; to make one tensor, rows of different lengths need padding, and images a crop or one size"
                        .formatted(name, usual.getKey(), odd.getKey()),
                null);
        if (!known && 2 * usual.getValue() <= rows.size() - column.missingCount()) {
            throw failure;
        }
        return Optional.of(failure);
    }

    private static List<Integer> ofRow(Shape batch) {
        return Arrays.stream(batch.getShape())
                .skip(1)
                .mapToObj(Math::toIntExact)
                .toList();
    }
}
