package dev.millrace.gpu.internal.tables;

import dev.millrace.gpu.internal.djl.Saving;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which rows of a table have changed since each series last had them. */
final class ChangedRows {
    private final BitSet recent = new BitSet();

    /** A series that is absent needs all rows. */
    private final Map<Saving.Series, Since> earlier = new EnumMap<>(Saving.Series.class);

    /** {@code size} is how many rows there were. */
    record Since(int size, BitSet rows) {}

    void add(int row) {
        recent.set(row);
    }

    void renumbered() {
        earlier.clear();
        recent.clear();
    }

    /** The next checkpoint can go on from the one that was read. */
    void restored(int size) {
        renumbered();
        earlier.put(Saving.Series.CHECKPOINTS, new Since(size, new BitSet()));
    }

    /** Returns what a series lacks, or null for all, and counts from now on. */
    @Nullable
    Since take(Saving.Series series, int size) {
        earlier.values().forEach(since -> since.rows.or(recent));
        recent.clear();
        return earlier.put(series, new Since(size, new BitSet()));
    }
}
