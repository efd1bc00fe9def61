package dev.millrace.spi;

import org.jspecify.annotations.Nullable;

/** An open split. One thread at a time uses it, and Millrace closes it. */
@FunctionalInterface
public interface SplitReader<T> extends AutoCloseable {
    /** Returns the next block, or null after the last. It should only fetch, and leave parsing to {@link Block#decode}. */
    @Nullable
    Block<T> next() throws Exception;

    @Override
    default void close() throws Exception {}
}
