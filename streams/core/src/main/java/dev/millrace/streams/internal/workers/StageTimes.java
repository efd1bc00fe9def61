package dev.millrace.streams.internal.workers;

import static java.util.Objects.requireNonNull;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** How long each stage's tasks have taken on some workers, and which are running now. Thread-safe. */
public final class StageTimes {
    private final Map<String, Clock> clocks = new ConcurrentHashMap<>();
    private final List<Consumer<String>> listeners = new ArrayList<>();
    private final Map<Thread, Long> cpuNanos = new HashMap<>();

    /** One stage's account. */
    public static final class Clock {
        private final LongAdder nanos = new LongAdder();
        private final LongAdder running = new LongAdder();

        private Clock() {}

        /** Runs a task, and adds its time. */
        public <V> V time(Supplier<V> task) {
            long start = System.nanoTime();
            running.increment();
            try {
                return task.get();
            } finally {
                running.decrement();
                nanos.add(System.nanoTime() - start);
            }
        }
    }

    public synchronized Clock of(String stage) {
        if (clocks.putIfAbsent(stage, new Clock()) == null) {
            listeners.forEach(listener -> listener.accept(stage));
        }
        return requireNonNull(clocks.get(stage));
    }

    /** Calls this with the name of each stage, present and future. */
    public synchronized void onStage(Consumer<String> listener) {
        listeners.add(listener);
        clocks.keySet().forEach(listener);
    }

    /** Returns each stage's time, added up over threads. */
    public Map<String, Duration> busy() {
        Map<String, Duration> busy = new TreeMap<>();
        clocks.forEach((stage, clock) -> busy.put(stage, Duration.ofNanos(clock.nanos.sum())));
        return busy;
    }

    /** Returns the stages that have a task running. */
    public List<String> running() {
        return clocks.entrySet().stream()
                .filter(stage -> stage.getValue().running.sum() > 0)
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    synchronized Thread watch(Thread worker) {
        cpuNanos.put(worker, 0L);
        return worker;
    }

    /** Returns the processor time of the workers' threads. */
    @SuppressWarnings("deprecation") // Its replacement needs Java 19.
    public synchronized Duration onCpu() {
        cpuNanos.replaceAll((thread, before) ->
                Math.max(before, ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId())));
        return Duration.ofNanos(
                cpuNanos.values().stream().mapToLong(Long::longValue).sum());
    }
}
