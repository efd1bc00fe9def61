package dev.millrace.files;

import dev.millrace.streams.Workers;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Maps a sequence on all cores, outside any stream, holding only a few elements at a time. */
final class InOrder {
    private InOrder() {}

    /** Takes elements from {@code next} until it gives null. */
    static <A, B> void map(Supplier<@Nullable A> next, Function<A, B> function, Consumer<B> results) {
        try (Workers workers = Workers.start(Workers.defaultParallelism())) {
            Deque<CompletableFuture<B>> running = new ArrayDeque<>();
            for (A element = next.get(); element != null; element = next.get()) {
                A input = element;
                running.add(CompletableFuture.supplyAsync(() -> function.apply(input), workers));
                if (running.size() == workers.chunksInFlight()) {
                    results.accept(running.remove().get());
                }
            }
            while (!running.isEmpty()) {
                results.accept(running.remove().get());
            }
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new CompletionException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted while reading files");
        }
    }
}
