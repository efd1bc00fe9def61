package dev.millrace.gpu.internal.tables;

import dev.millrace.gpu.internal.djl.Readings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleSupplier;

/** Collects the lookups that a training pass makes on this thread, so that the step can update their rows. */
public final class TableStep implements AutoCloseable {
    private static final ThreadLocal<TableStep> CURRENT = new ThreadLocal<>();
    private final Map<IdTable, List<Lookup>> lookups = new LinkedHashMap<>();

    public TableStep() {
        CURRENT.set(this);
    }

    /** Call it before the rows are used. */
    public static void learnsFrom(Lookup lookup) {
        TableStep step = CURRENT.get();
        if (step == null) {
            throw new IllegalStateException(
                    "DJL's own Trainer cannot update an EmbeddingTable; train with OnlineTrainer, or freeze the table");
        }
        lookup.gathered.setRequiresGradient(true);
        step.lookups.computeIfAbsent(lookup.table, table -> new ArrayList<>()).add(lookup);
    }

    /** Asks for the gradients, after the backward pass, and returns their norms. */
    public List<DoubleSupplier> readGradients(Readings readings) {
        List<DoubleSupplier> norms = new ArrayList<>();
        lookups.values().forEach(all -> all.forEach(lookup -> lookup.readGradients(readings, norms)));
        return norms;
    }

    public void update(long rowsInStep) {
        lookups.forEach((table, all) -> table.learn(all, (double) rowsInStep));
    }

    /** Stops collecting. */
    @Override
    public void close() {
        CURRENT.remove();
    }
}
