package dev.millrace.loaders.internal.run;

import dev.millrace.loaders.internal.plan.Input;
import dev.millrace.rows.Rows;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * Puts rows whose splits arrive mixed, as Kafka's partitions do, in order of split. Each rank fills a cache of its own, and an index
 * must mean the same row in all of them.
 */
final class SplitOrder {
    private final boolean needed;
    private final Map<String, IntStream.Builder> rowsOfSplit = new TreeMap<>();
    private int count;

    SplitOrder(Input input) {
        needed = !input.isRepeatable();
    }

    /** Takes note of the next rows, and returns them. */
    Rows note(Rows rows) {
        for (int row = 0; needed && row < rows.size(); row++) {
            rowsOfSplit
                    .computeIfAbsent(rows.origins().split(row).name(), unused -> IntStream.builder())
                    .add(count++);
        }
        return rows;
    }

    boolean isAsRead() {
        return rowsOfSplit.size() <= 1;
    }

    /** Returns the rows' numbers as they were read. It can be called once. */
    int[] rows() {
        return rowsOfSplit.values().stream()
                .flatMapToInt(IntStream.Builder::build)
                .toArray();
    }
}
