package dev.millrace.bench;

import static java.util.Objects.requireNonNull;

import java.lang.management.ManagementFactory;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;

/** The processor time of the threads that more cores would not relieve. The busiest of them caps the rate on any machine. */
final class SerialTime {
    private static final long GLANCE_NANOS = 1_000_000;

    /** There are as many of these as cores. */
    private static final Pattern POOLED = Pattern.compile("millrace-worker-\\d+");

    /** A graph is one actor, which moves between these. */
    private static final Pattern GRAPH = Pattern.compile("millrace-akka-.*");

    private SerialTime() {}

    /** Returns the nanoseconds that each took during a pass. A thread's time ends with it, so they are all looked at every millisecond. */
    static Map<String, Long> during(Runnable pass) {
        Map<Thread, Long> before = new HashMap<>();
        Map<Thread, Long> latest = new HashMap<>();
        Thread trainer = Thread.currentThread();
        glance(trainer, before);
        AtomicBoolean done = new AtomicBoolean();
        CompletableFuture<Void> watching = CompletableFuture.runAsync(
                () -> {
                    for (boolean last = false; !last; LockSupport.parkNanos(GLANCE_NANOS)) {
                        last = done.get();
                        glance(trainer, latest);
                    }
                },
                task -> new Thread(task).start());
        try {
            pass.run();
        } finally {
            done.set(true);
            watching.join();
        }
        Map<String, Long> times = new HashMap<>();
        latest.forEach((thread, nanos) -> times.merge(
                thread.equals(trainer)
                        ? "trainer"
                        : GRAPH.matcher(thread.getName()).matches() ? "graph" : thread.getName(),
                nanos - before.getOrDefault(thread, 0L),
                Long::sum));
        return times;
    }

    @SuppressWarnings("deprecation") // Its replacement needs Java 19.
    private static void glance(Thread trainer, Map<Thread, Long> times) {
        ThreadGroup group = requireNonNull(trainer.getThreadGroup());
        Thread[] all = new Thread[2 * group.activeCount()];
        for (Thread thread : Arrays.copyOf(all, group.enumerate(all))) {
            if (thread.equals(trainer)
                    || (thread.getName().startsWith("millrace-")
                            && !POOLED.matcher(thread.getName()).matches())) {
                times.merge(thread, ManagementFactory.getThreadMXBean().getThreadCpuTime(thread.getId()), Math::max);
            }
        }
        times.values().removeIf(nanos -> nanos < 0);
    }
}
