package dev.millrace.features;

import dev.millrace.rows.Rows;
import dev.millrace.streams.internal.workers.OrderedTasks;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Fits the columns side by side. Each gets its batches in order, so the result does not depend on the threads. */
final class ColumnFits {
    private static final int HELD_ROWS = 1 << 16;
    private static final long HELD_BYTES = 4 << 20;

    final Map<String, ColumnFit> byName = new LinkedHashMap<>();
    private final Map<String, Encoding> chosen;
    private final Set<String> targets;
    private final boolean tolerant;

    private final List<Rows> held = new ArrayList<>();
    private long heldRows;
    private long heldBytes;

    /** The {@code targets} are listed, and not fitted. */
    ColumnFits(Map<String, Encoding> chosen, Set<String> targets, boolean tolerant) {
        this.chosen = chosen;
        this.targets = targets;
        this.tolerant = tolerant;
    }

    /** Batches wait until they are worth starting threads for. */
    void add(Rows rows) {
        rows.schema()
                .names()
                .forEach(name -> byName.computeIfAbsent(name, unused -> new ColumnFit(chosen.get(name), tolerant)));
        held.add(rows);
        heldRows += rows.size();
        heldBytes += rows.bytes(0, rows.size());
        if (heldRows >= HELD_ROWS || heldBytes >= HELD_BYTES) {
            fitHeld();
        }
    }

    void fitHeld() {
        Iterator<Map.Entry<String, ColumnFit>> columns = byName.entrySet().stream()
                .filter(column -> !targets.contains(column.getKey()))
                .iterator();
        OrderedTasks.<Map.Entry<String, ColumnFit>, String>map(
                () -> columns.hasNext() ? columns.next() : null,
                column -> {
                    held.stream()
                            .filter(rows -> rows.schema().has(column.getKey()))
                            .forEach(rows -> column.getValue().add(rows, column.getKey()));
                    return new OrderedTasks.Weighed<>(column.getKey(), 1);
                },
                done -> {});
        held.clear();
        heldRows = 0;
        heldBytes = 0;
    }
}
