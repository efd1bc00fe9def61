package dev.millrace.streams;

import dev.millrace.Internal;
import dev.millrace.rows.DataException;
import dev.millrace.rows.Origin;
import dev.millrace.rows.Origins;
import dev.millrace.rows.Split;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the books for a source that makes a chunk. The source names the offsets that gave rows, in order, and every
 * offset in between is settled as skipped.
 */
@Internal
public final class ChunkBuilder {
    private final Split[] splits;
    private final long[] offsets;
    private final List<Skipped.Gap> gaps = new ArrayList<>();
    private final List<BadRecord> bad = new ArrayList<>();
    private final boolean tolerant;
    private int size;
    private Split split = Split.INDEXED;
    private long next;
    private @Nullable DataException failure;

    /** If {@code tolerant}, bad records are collected. */
    public ChunkBuilder(int maxRows, boolean tolerant) {
        splits = new Split[maxRows];
        offsets = new long[maxRows];
        this.tolerant = tolerant;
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

    /**
     * Notes that this offset has a bad record. If this returns false, the source must build the chunk now, and the stream fails
     * after it.
     */
    public boolean bad(long offset, DataException cause, @Nullable Object record) {
        boolean goOn = tolerant && BadRecords.isRecordsFault(cause.getCause());
        skipTo(goOn ? offset + 1 : offset);
        if (goOn) {
            bad.add(new BadRecord(new Origin(split, offset), cause, record));
        } else {
            failure = cause;
        }
        return goOn;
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
        return Chunk.of(values, origins)
                .with(Trail.NONE
                        .skipping(new Skipped(List.of(), List.copyOf(gaps), List.copyOf(bad)))
                        .failing(failure));
    }
}
