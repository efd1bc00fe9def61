package dev.millrace.loaders;

import dev.millrace.loaders.internal.run.DeliveredBatch;
import dev.millrace.rows.Origin;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Collects a result for each row, from batches in any order and from any ranks, and returns them in the data's order. */
public final class OrderedResults<T> {
    private static final Comparator<Origin> IN_ORDER = Comparator.comparing(
                    (Origin origin) -> origin.split().name())
            .thenComparingLong(Origin::offset)
            .thenComparingInt(Origin::part);

    private final NavigableMap<Origin, T> results = new TreeMap<>(IN_ORDER);

    /** Adds one result for each of the batch's rows. Filler is left out. Any thread may call it. */
    public synchronized void add(Batch batch, List<? extends T> ofRows) {
        if (ofRows.size() != batch.size()) {
            throw new IllegalArgumentException(
                    "A batch of " + batch.size() + " rows needs as many results, got " + ofRows.size());
        }
        for (int row = 0; row < batch.size() && !batch.isFiller(); row++) {
            Origin origin = batch.origins().get(row);
            if (!DeliveredBatch.of(batch).delivery.rowForRow()) {
                throw new IllegalArgumentException(
                        "A batch function changed the number of rows, so they have no place in the data");
            }
            if (results.putIfAbsent(origin, ofRows.get(row)) != null) {
                throw new IllegalArgumentException(
                        origin
                                + " has a result already; place the loader with Stage.PREDICT, read one epoch, and use a sampler that gives each row once");
            }
        }
    }

    /** Returns the results by index, or by file or partition and then offset. Rows that were dropped have none, so the list may be shorter than the data: see {@link #origins}. */
    public synchronized List<T> inOrder() {
        return List.copyOf(results.values());
    }

    /** Returns where each of {@link #inOrder()} belongs. */
    public synchronized List<Origin> origins() {
        return List.copyOf(results.keySet());
    }
}
