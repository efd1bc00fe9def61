package dev.millrace.spi;

import org.jspecify.annotations.Nullable;

/** Makes a row of one record. What it throws makes that record a bad one. */
@FunctionalInterface
public interface Parser<A, T> {
    /** Returns null for a record that is no row, such as a comment. */
    @Nullable
    T parse(A record) throws Exception;
}
