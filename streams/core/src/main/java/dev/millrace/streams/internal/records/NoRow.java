package dev.millrace.streams.internal.records;

/** Says that a record is in order and stands for no row, as a deletion does. */
public final class NoRow extends RuntimeException {
    private static final long serialVersionUID = 1;

    public NoRow() {
        super(null, null, false, false);
    }
}
