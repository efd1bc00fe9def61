package dev.millrace.streams.internal.chunks;

import dev.millrace.rows.Origins;

/** Where a chunk's rows lie in their source's epoch, over all ranks and counting what a resumed run leaves out. A mix goes by it. */
public interface Place {
    long of(Origins origins, int row);

    /** Returns a count below which no later row lies. That of the last chunk is the length of the epoch. */
    long end();

    /** Whether it is worked out from one rank's share, which starts again from 0 when the number of ranks changes. */
    boolean isOfShare();

    /**
     * The place of a stored source's chunk.
     *
     * @param shift what to add to an offset for its count
     * @param count the count after the chunk
     * @param stride how many rows of all ranks one count stands for
     */
    record ByOffset(long shift, long count, int stride) implements Place {
        @Override
        public long of(Origins origins, int row) {
            return (origins.offset(row) + shift) * stride;
        }

        @Override
        public long end() {
            return count * stride;
        }

        @Override
        public boolean isOfShare() {
            return stride > 1;
        }
    }

    /** A place in a part that has so many rows before it. */
    record After(long rows, Place inPart) implements Place {
        @Override
        public long of(Origins origins, int row) {
            return rows + inPart.of(origins, row);
        }

        @Override
        public long end() {
            return rows + inPart.end();
        }

        @Override
        public boolean isOfShare() {
            return inPart.isOfShare();
        }
    }
}
