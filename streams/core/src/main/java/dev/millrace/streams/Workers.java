package dev.millrace.streams;

import dev.millrace.Internal;
import dev.millrace.internal.Threads;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The threads on which stages run users' code, so that it never blocks a stream's own. Close them after the graph. */
public final class Workers implements Executor, AutoCloseable {
    /** The most threads in one pool. */
    public static final int MAX_PARALLELISM = 1024;

    private final int parallelism;
    private final Threads threads = new Threads("worker");
    private final ExecutorService pool;
    private final StageTimes times;

    private Workers(int parallelism, StageTimes times) {
        this.parallelism = parallelism;
        this.times = times;
        // A graph stops a moment after it is cancelled, and what it submits after closing is of no use to anybody.
        pool = new ThreadPoolExecutor(
                parallelism,
                parallelism,
                0,
                TimeUnit.SECONDS,
                new LinkedBlockingQueue<>(),
                task -> times.watch(threads.newThread(task)),
                new ThreadPoolExecutor.DiscardPolicy());
    }

    /** Starts a pool. With one thread, functions are called one at a time, and each on its rows in order. */
    public static Workers start(int parallelism) {
        return new Workers(checkParallelism(parallelism), new StageTimes());
    }

    /** Starts another pool whose stages count in the same {@link #times()}. */
    @Internal
    public Workers sibling(int threads) {
        return new Workers(checkParallelism(threads), times);
    }

    public int parallelism() {
        return parallelism;
    }

    @Internal
    public StageTimes times() {
        return times;
    }

    /** Returns the number of cores, up to 16. */
    public static int defaultParallelism() {
        return Math.min(Runtime.getRuntime().availableProcessors(), 16);
    }

    /** Returns {@code parallelism} if it is from 1 to {@link #MAX_PARALLELISM}, and throws otherwise. */
    @Internal
    public static int checkParallelism(int parallelism) {
        if (parallelism < 1 || parallelism > MAX_PARALLELISM) {
            throw new IllegalArgumentException(
                    "parallelism must be from 1 to " + MAX_PARALLELISM + " threads, got " + parallelism);
        }
        return parallelism;
    }

    /** Returns how many chunks one stage holds at most: twice the parallelism, so that no thread waits for work. */
    @Internal
    public int chunksInFlight() {
        return 2 * parallelism;
    }

    @Override
    public void execute(Runnable task) {
        pool.execute(task);
    }

    /** Interrupts running tasks and waits up to a second for the threads to end. */
    @Override
    public void close() {
        var unused = times.onCpu(); // Read while the threads are alive.
        pool.shutdownNow();
        threads.close();
    }
}
