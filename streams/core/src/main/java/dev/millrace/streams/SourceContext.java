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
 * @param splitUse what steps with state need of the order
 * @param memory the bytes that all stages together may hold, of which reading ahead takes a part
 */
public record SourceContext(
        Topology topology,
        Workers workers,
        int chunkRows,
        boolean tolerant,
        @Nullable Shuffle shuffle,
        SplitUse splitUse,
        RowUse use,
        long memory) {
    /** How freely a source may order its rows, and share them between ranks. */
    public enum SplitUse {
        /** No step has state. */
        ANY,
        /** A rank reads each of its splits from start to end. */
        WHOLE,
        /** Also, files come one after another in their own order, on every rank. */
        IN_ORDER
    }

    /** Returns the context of a single process that fails on a bad record. */
    public static SourceContext of(Workers workers) {
        return new SourceContext(
                Topology.SINGLE, workers, 256, false, null, SplitUse.ANY, RowUse.WHOLE, MemoryBudget.defaultBytes());
    }

    public SourceContext with(SplitUse other) {
        return new SourceContext(topology, workers, chunkRows, tolerant, shuffle, other, use, memory);
    }

    /** Whether a step with state follows. */
    public boolean wholeSplits() {
        return splitUse != SplitUse.ANY;
    }
}
