package dev.millrace.streams.internal.records;

/** Reads records of one format, either way. One thread uses it, for one block of records. */
public interface RecordReader<T> {
    /**
     * Writes a record into the columns that this reader was made for.
     *
     * @throws Irregular or a {@link DataException}, if {@link #read} has to decide. Part of the row may have been written
     */
    void add(byte[] bytes, int from, int to, int row);

    /** Returns the record as an object, or throws a {@link DataException} that says why it is bad. */
    T read(byte[] bytes, int from, int to);
}
