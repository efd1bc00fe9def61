package dev.millrace.loaders.internal.plan;

import dev.millrace.streams.Workers;
import dev.millrace.streams.internal.workers.Pool;
import dev.millrace.streams.internal.workers.StageTimes;
import java.util.List;

/**
 * The threads of a run.
 *
 * @param serial with one worker it is the same, so that no two of the user's functions ever run at once
 * @param waiters those that wait for remote tasks
 * @param preparers those that give batches their form for the trainer
 */
public record Pools(Pool workers, Pool serial, Pool waiters, Pool preparers) implements AutoCloseable {
    /** They only copy, and so many fill the memory bus. Each may hold a pinned buffer. */
    private static final int MOST_PREPARERS = 16;

    public static Pools of(Plan plan) {
        StageTimes times = new StageTimes();
        int parallelism = plan.tuning().parallelism();
        Pool workers = new Pool(parallelism, times);
        RemoteWorkers remote = plan.remote();
        return new Pools(
                workers,
                parallelism == 1 ? workers : new Pool(1, times),
                remote == null ? workers : new Pool(remote.tasksInFlight(), times),
                new Pool(Math.min(parallelism, Math.min(MOST_PREPARERS, Workers.defaultParallelism())), times));
    }

    public StageTimes times() {
        return Pool.timesOf(workers);
    }

    @Override
    public void close() {
        List.of(waiters, serial, workers, preparers).forEach(Pool::close);
    }
}
