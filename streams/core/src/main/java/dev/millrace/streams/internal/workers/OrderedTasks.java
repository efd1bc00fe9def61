package dev.millrace.streams.internal.workers;

import dev.millrace.streams.Workers;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Tasks that run at once and whose results are taken in order. They are bounded in number and in bytes: a task that has not finished is
 * taken to be as large as the latest results were. One thread at a time uses it.
 */
public final class OrderedTasks<B> {
    /** Until there is a result, so that a small heap starts with few tasks. */
    private static final long FIRST_GUESS = 32L << 20;

    private final int leastTasks;
    private final int maxTasks;
    private final LongSupplier maxBytes;
    private final Deque<Task<B>> tasks = new ArrayDeque<>();
    private long knownBytes;
    private int unknown;
    private long guess = FIRST_GUESS;
    private boolean measured;

    /** A result, and the memory that it and its making took. */
    public record Weighed<B>(B value, long bytes) {}

    /** {@code bytes} is -1 if it had not finished when it was added. */
    private record Task<B>(CompletableFuture<Weighed<B>> future, long bytes) {}

    public OrderedTasks(int maxTasks, LongSupplier maxBytes) {
        this(1, maxTasks, maxBytes);
    }

    /** There is room for {@code leastTasks}, whatever their bytes. */
    public OrderedTasks(int leastTasks, int maxTasks, LongSupplier maxBytes) {
        this.leastTasks = leastTasks;
        this.maxTasks = maxTasks;
        this.maxBytes = maxBytes;
    }

    /** Maps a sequence on all cores, outside any stream. It takes elements from {@code next} until that gives null. */
    public static <A, B> void map(Supplier<@Nullable A> next, Function<A, Weighed<B>> function, Consumer<B> results) {
        try (Workers workers = Workers.start(Workers.defaultParallelism())) {
            OrderedTasks<B> tasks = new OrderedTasks<>(2 * workers.parallelism(), MemoryBudget::defaultBytes);
            for (A element = next.get(); element != null; element = next.get()) {
                A input = element;
                tasks.add(CompletableFuture.supplyAsync(() -> function.apply(input), workers));
                while (!tasks.hasRoom()) {
                    results.accept(tasks.take());
                }
            }
            while (!tasks.isEmpty()) {
                results.accept(tasks.take());
            }
        }
    }

    public boolean isEmpty() {
        return tasks.isEmpty();
    }

    public boolean hasRoom() {
        return tasks.size() < leastTasks
                || (tasks.size() < maxTasks && knownBytes + unknown * guess < maxBytes.getAsLong());
    }

    public void add(CompletableFuture<Weighed<B>> future) {
        long bytes = future.isDone() && !future.isCompletedExceptionally() ? future.join().bytes : -1;
        tasks.add(new Task<>(future, bytes));
        knownBytes += Math.max(0, bytes);
        unknown += bytes < 0 ? 1 : 0;
    }

    public @Nullable CompletableFuture<?> oldest() {
        Task<B> task = tasks.peek();
        return task == null ? null : task.future;
    }

    /** Returns a future that is done when the oldest so many are. */
    public CompletableFuture<?> oldest(int count) {
        return count == 1
                ? tasks.element().future
                : CompletableFuture.allOf(
                        tasks.stream().limit(count).map(Task::future).toArray(CompletableFuture<?>[]::new));
    }

    public int size() {
        return tasks.size();
    }

    /** Waits for the oldest task, and returns its result or throws what it threw. */
    public B take() {
        Task<B> task = tasks.remove();
        knownBytes -= Math.max(0, task.bytes);
        unknown -= task.bytes < 0 ? 1 : 0;
        try {
            Weighed<B> result = task.future.get();
            // A chunk with no rows says nothing of the next, and one small chunk says little.
            if (result.bytes > 0 || !measured) {
                guess = Math.max(result.bytes, measured ? guess - guess / 4 : result.bytes == 0 ? guess / 2 : 0);
                measured |= result.bytes > 0;
            }
            return result.value;
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new CompletionException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted while reading");
        }
    }

    /** Keeps the tasks that have not begun from running. */
    public void cancel() {
        tasks.forEach(task -> task.future.cancel(false));
    }
}
