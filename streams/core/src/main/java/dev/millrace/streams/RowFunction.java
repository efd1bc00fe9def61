package dev.millrace.streams;

/** A user's function, which may throw anything. What it throws reaches the training loop with the row's origin. */
@FunctionalInterface
public interface RowFunction<T, R> {
    R apply(T value) throws Exception;
}
