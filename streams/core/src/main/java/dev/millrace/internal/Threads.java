package dev.millrace.internal;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes named daemon threads, and sees them out. */
public final class Threads implements ThreadFactory, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Threads.class);
    private static final Duration GRACE = Duration.ofSeconds(1);
    private static final AtomicLong NUMBERS = new AtomicLong();

    private final String role;
    private final Queue<Thread> threads = new ConcurrentLinkedQueue<>();

    public Threads(String role) {
        this.role = role;
    }

    @Override
    public Thread newThread(Runnable task) {
        threads.removeIf(thread -> thread.getState() == Thread.State.TERMINATED);
        Thread thread = new Thread(task, "millrace-" + role + "-" + NUMBERS.incrementAndGet());
        thread.setDaemon(true);
        threads.add(thread);
        return thread;
    }

    /** Interrupts every thread and waits up to a second for them to end. */
    @Override
    public void close() {
        List<Thread> others = threads.stream()
                .filter(thread -> !thread.equals(Thread.currentThread()))
                .toList();
        others.forEach(Thread::interrupt);
        join(others, GRACE)
                .forEach(thread -> LOG.warn("{} ignores interrupts and is left to finish", thread.getName()));
    }

    /** Returns the threads that are alive, without stopping them for their stacks. */
    public static List<Thread> all() {
        ThreadGroup root = requireNonNull(Thread.currentThread().getThreadGroup());
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread[] threads = new Thread[2 * root.activeCount() + 64];
        return List.of(Arrays.copyOf(threads, root.enumerate(threads)));
    }

    /** Waits for threads to end, also if the caller is interrupted. Returns those that did not. */
    public static List<Thread> join(Collection<Thread> threads, Duration timeout) {
        long deadline = System.nanoTime() + timeout.toNanos();
        boolean interrupted = false;
        for (Thread thread : threads) {
            while (thread.isAlive() && deadline - System.nanoTime() > 0 && !thread.equals(Thread.currentThread())) {
                try {
                    TimeUnit.NANOSECONDS.timedJoin(thread, deadline - System.nanoTime());
                } catch (InterruptedException e) {
                    interrupted = true;
                }
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return threads.stream().filter(Thread::isAlive).toList();
    }
}
