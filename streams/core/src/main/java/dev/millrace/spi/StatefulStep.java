package dev.millrace.spi;

/**
 * A row step that remembers earlier rows, and still resumes exactly. Pass a supplier of it to {@code LoaderBuilder.mapWithState}.
 *
 * <p>Each split, such as a file or partition, gets an instance of its own, which is given that split's rows in order and before any
 * shuffle. Millrace saves it now and then. After a restart it restores an instance, gives it the rows since again, and leaves out the
 * outputs that were trained. So the outputs must depend on nothing but the saved state and the rows.
 */
public interface StatefulStep<T, R> {
    /** Takes the next row. If this throws, the row is a bad record, and the step should be as it was before. */
    void accept(T row, Emitter<R> out) throws Exception;

    /** Emits what is left at the end of a split. A topic that is read until its end may have more rows for this step in a later run. */
    default void finish(Emitter<R> out) throws Exception {}

    /** Returns all that it remembers, in up to 256 MiB. The same memory should give the same bytes. */
    byte[] save() throws Exception;

    /** Makes a new instance remember what {@link #save} returned. */
    void restore(byte[] state) throws Exception;
}
