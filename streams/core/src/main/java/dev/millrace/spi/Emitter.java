package dev.millrace.spi;

/** Takes the rows that a {@link StatefulStep} makes: up to 2^20 for one input. They must not change afterwards. */
@FunctionalInterface
public interface Emitter<R> {
    void emit(R row);
}
