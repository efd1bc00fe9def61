package dev.millrace.streams;

import dev.millrace.streams.internal.workers.Pool;
import dev.millrace.streams.internal.workers.StageTimes;
import java.util.concurrent.Executor;

/** The threads on which stages run users' code, so that it never blocks a stream's own. Close them after the graph. */
public interface Workers extends Executor, AutoCloseable {
    /** The most threads in one pool. */
    int MAX_PARALLELISM = 1024;

    /** Starts a pool. With one thread, functions are called one at a time, and each on its rows in order. */
    static Workers start(int parallelism) {
        return new Pool(parallelism, new StageTimes());
    }

    /** Returns the number of cores. */
    static int defaultParallelism() {
        return Math.min(Runtime.getRuntime().availableProcessors(), MAX_PARALLELISM);
    }

    int parallelism();

    /** Interrupts running tasks and waits up to a second for the threads to end. */
    @Override
    void close();
}
