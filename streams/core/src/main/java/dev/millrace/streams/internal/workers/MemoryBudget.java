package dev.millrace.streams.internal.workers;

import akka.stream.Attributes;
import java.util.concurrent.atomic.AtomicInteger;

/** The bytes that the stages of a graph may hold ahead of its consumer. Each stage that holds any gets an equal part. */
public final class MemoryBudget implements Attributes.Attribute {
    /** Two shuffle windows, and the rest of the program. */
    private static final long RESERVED = 192L << 20;

    private static final long LEAST = 16L << 20;

    /** What a stage takes the others to be, where it cannot count them. */
    private static final int USUAL_HOLDERS = 4;

    private final long bytes;
    private final AtomicInteger holders = new AtomicInteger();

    public MemoryBudget(long bytes) {
        this.bytes = check(bytes);
    }

    public static long check(long bytes) {
        if (bytes < 1) {
            throw new IllegalArgumentException("memory must be at least 1 byte, got " + bytes);
        }
        return bytes;
    }

    public static long defaultBytes() {
        return Math.max(LEAST, (Runtime.getRuntime().maxMemory() - RESERVED) / 3);
    }

    public static long defaultPart() {
        return usualPart(defaultBytes());
    }

    public static long usualPart(long bytes) {
        return bytes / USUAL_HOLDERS;
    }

    /** Returns the graph's budget, or one for a single stage. */
    public static MemoryBudget in(Attributes attributes) {
        return attributes.getAttribute(MemoryBudget.class).orElseGet(() -> new MemoryBudget(defaultPart()));
    }

    public void join() {
        holders.incrementAndGet();
    }

    public void leave() {
        holders.decrementAndGet();
    }

    public long part() {
        return Math.max(1, bytes / Math.max(1, holders.get()));
    }
}
