package dev.millrace.rows;

/**
 * Where a row came from.
 *
 * @param offset the row's index in a dataset, or its offset in a split of a stream
 * @param part which of the rows that {@code flatMap} made from that one this is, from 0
 * @param parts how many rows it made; 1 without {@code flatMap}
 */
public record Origin(Split split, long offset, int part, int parts) {
    /** What a step with state emits at the end of a split has this offset, plus the one after the last row that it was given. */
    public static final long END = 1L << 62;

    public Origin(Split split, long offset) {
        this(split, offset, 0, 1);
    }

    @Override
    public String toString() {
        return split.place()
                + (offset < END ? "" + offset : (offset - END) + " (the end)")
                + (parts == 1 ? "" : ", part " + part);
    }
}
