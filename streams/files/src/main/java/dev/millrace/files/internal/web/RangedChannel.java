package dev.millrace.files.internal.web;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.millrace.internal.RemoteChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A file for which each request costs a round trip. Reading on from where a request ended doubles the next, and several such runs are
 * kept, as the columns of a table need.
 */
final class RangedChannel extends RemoteChannel {
    private static final int LEAST_REQUEST = 1 << 16;
    private static final int MOST_REQUEST = 1 << 22;
    private static final int MOST_KEPT = 1 << 24;

    private final Ranges ranges;

    /** By their first byte. */
    private final NavigableMap<Long, byte[]> kept = new TreeMap<>();

    private final Deque<Long> oldestFirst = new ArrayDeque<>();
    private long keptBytes;

    RangedChannel(long size, Ranges ranges) {
        super(size);
        this.ranges = ranges;
    }

    @Override
    protected ByteBuffer bytesAt(long from, int wanted) throws IOException {
        Map.Entry<Long, byte[]> run = kept.floorEntry(from);
        if (run == null || from - run.getKey() >= run.getValue().length) {
            run = fetch(from, run, wanted);
        }
        return ByteBuffer.wrap(run.getValue()).position((int) (from - run.getKey()));
    }

    private Map.Entry<Long, byte[]> fetch(long position, Map.@Nullable Entry<Long, byte[]> before, int needed)
            throws IOException {
        boolean follows = before != null && position - before.getKey() < 2L * before.getValue().length;
        long wanted = Math.max(
                needed + (long) LEAST_REQUEST,
                follows ? 2L * requireNonNull(before).getValue().length : 0);
        long end = requireNonNullElse(kept.higherKey(position), size());
        byte[] bytes = new byte[(int) Math.min(Math.min(wanted, MOST_REQUEST), end - position)];
        ranges.fill(position, bytes);
        for (keptBytes += bytes.length; keptBytes > MOST_KEPT; ) {
            keptBytes -= requireNonNull(kept.remove(oldestFirst.removeFirst())).length;
        }
        kept.put(position, bytes);
        oldestFirst.addLast(position);
        return Map.entry(position, bytes);
    }

    @Override
    protected void release() {
        kept.clear();
    }
}
