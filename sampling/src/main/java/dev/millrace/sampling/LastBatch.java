package dev.millrace.sampling;

/** What happens to the rows at the end of an epoch that do not fill a batch. */
public enum LastBatch {
    /** They make a shorter batch. */
    KEEP,
    /** They are left out, so that every batch has the same size. */
    DROP;

    /** Returns how many batches of {@code batchSize} these rows make. */
    public long batches(long rows, int batchSize) {
        return rows / batchSize + (this == KEEP && rows % batchSize != 0 ? 1 : 0);
    }
}
