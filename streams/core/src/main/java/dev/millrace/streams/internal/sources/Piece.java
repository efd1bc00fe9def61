package dev.millrace.streams.internal.sources;

import dev.millrace.spi.SplitInfo;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.util.Collections;

/**
 * Neighbouring offsets of a split, which one reader goes through.
 *
 * @param to {@link Long#MAX_VALUE} for the end of a split that is not counted
 */
record Piece(SplitInfo info, TrackedSplit split, long from, long to) {
    boolean isCounted() {
        return info.rows().isExact();
    }

    long size() {
        return to - from;
    }

    Piece between(long start, long end) {
        return new Piece(info, split, start, end);
    }

    /** Returns the last seek point at or before an offset, or 0. */
    long seekPointBefore(long offset) {
        int found = Collections.binarySearch(info.seekPoints(), offset);
        int index = found >= 0 ? found : -found - 2;
        return index < 0 ? 0 : info.seekPoints().get(index);
    }
}
