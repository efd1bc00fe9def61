package dev.millrace.streams;

import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Keeps the books for a source that makes a chunk. The source names the offsets that gave rows, in order, and every
 * offset in between is settled as skipped.
 */
public final class ChunkBuilder {
    private final Split[] splits;
    private final long[] offsets;
    private final List<Skipped.Gap> gaps = new ArrayList<>();
    private int size;
    private Split split = Split.INDEXED;
    private long next;

    public ChunkBuilder(int maxRows) {
        splits = new Split[maxRows];
        offsets = new long[maxRows];
    }

    /** Moves to a split, whose first offset not yet accounted for is {@code from}. */
    public void start(Split newSplit, long from) {
        split = newSplit;
        next = from;
    }

    /** Notes that the next row came from this offset. */
    public void row(long offset) {
        skipTo(offset);
        splits[size] = split;
        offsets[size++] = offset;
        next = offset + 1;
    }

    /** Notes that no offset before this one gives another row. */
    public void skipTo(long offset) {
        if (offset > next) {
            gaps.add(new Skipped.Gap(split, next, offset));
            next = offset;
        }
    }

    /** Returns the chunk of these values, one for each call of {@link #row}. */
    public <T> Chunk<T> build(List<T> values) {
        Origins origins = Origins.of(Arrays.copyOf(splits, size), Arrays.copyOf(offsets, size));
        return Chunk.of(values, origins).with(Trail.NONE.skipping(new Skipped(List.of(), List.copyOf(gaps))));
    }
}
