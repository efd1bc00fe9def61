package dev.millrace.streams;

import dev.millrace.sampling.Topology;
import dev.millrace.streams.internal.workers.MemoryBudget;
import org.jspecify.annotations.Nullable;

/**
 * What a source is opened with.
 *
 * @param workers where decoding runs
 * @param chunkRows how many rows a chunk should have when the source is free to choose and cannot tell their size
 * @param tolerant whether a bad record is to be collected, and not to end the stream
 * @param shuffle what the rows are for, if stored splits may be read in a shuffled order
 * @param wholeSplits whether each split must be read by one rank and in order, as a step with state needs
 * @param memory the bytes that all stages together may hold, of which reading ahead takes a part
 */
public record SourceContext(
        Topology topology,
        Workers workers,
        int chunkRows,
        boolean tolerant,
        @Nullable Shuffle shuffle,
        boolean wholeSplits,
        RowUse use,
        long memory) {
    /** Returns the context of a single process that fails on a bad record. */
    public static SourceContext of(Workers workers) {
        return new SourceContext(
                Topology.SINGLE, workers, 256, false, null, false, RowUse.WHOLE, MemoryBudget.defaultBytes());
    }

    public SourceContext withWholeSplits() {
        return new SourceContext(topology, workers, chunkRows, tolerant, shuffle, true, use, memory);
    }
}
