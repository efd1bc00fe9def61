package dev.millrace.streams.internal.workers;

import dev.millrace.internal.Threads;
import dev.millrace.rows.Collation;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.streams.Workers;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** A fixed number of threads, started on need. Pools of one run share their {@link StageTimes}. */
public final class Pool implements Workers {
    private final int parallelism;
    private final Threads threads;
    private final ExecutorService pool;
    private final StageTimes times;

    /** Kept from epoch to epoch, for the plans that they have built. */
    private final Map<Map.Entry<Collation, Boolean>, Collator> collators = new ConcurrentHashMap<>();

    public Pool(int parallelism, StageTimes times) {
        this.parallelism = checkParallelism(parallelism);
        this.times = times;
        threads = new Threads(parallelism == 1 ? "worker-alone" : "worker");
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

    public static int checkParallelism(int parallelism) {
        if (parallelism < 1 || parallelism > MAX_PARALLELISM) {
            throw new IllegalArgumentException(
                    "parallelism must be from 1 to " + MAX_PARALLELISM + " threads, got " + parallelism);
        }
        return parallelism;
    }

    public static StageTimes timesOf(Workers workers) {
        return workers instanceof Pool own ? own.times : new StageTimes();
    }

    public static Collator collatorOf(Workers workers, Collation collation) {
        return collatorOf(workers, collation, true);
    }

    /** See {@link Collator#Collator(Collation, boolean)}. */
    public static Collator collatorOf(Workers workers, Collation collation, boolean typesJson) {
        return workers instanceof Pool own
                ? own.collators.computeIfAbsent(
                        Map.entry(collation, typesJson), unused -> new Collator(collation, typesJson))
                : new Collator(collation, typesJson);
    }

    /** Returns how many row structures collation has built a plan for. */
    public int plans() {
        return collators.values().stream().mapToInt(Collator::plans).sum();
    }

    @Override
    public int parallelism() {
        return parallelism;
    }

    @Override
    public void execute(Runnable task) {
        pool.execute(task);
    }

    @Override
    public void close() {
        var unused = times.onCpu(); // Read while the threads are alive.
        pool.shutdownNow();
        threads.close();
    }
}
