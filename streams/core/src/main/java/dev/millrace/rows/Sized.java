package dev.millrace.rows;

/** A batch that states its own number of rows. */
@FunctionalInterface
public interface Sized {
    int size();
}
