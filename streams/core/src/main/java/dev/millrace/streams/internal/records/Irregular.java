package dev.millrace.streams.internal.records;

/** Says that a record does not go into columns as it is. Its object is then made, and the rules of collation decide. */
public final class Irregular extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Irregular() {
        super(null, null, false, false);
    }
}
