package dev.millrace.files.internal.web;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.SeekableByteChannel;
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
final class RangedChannel implements SeekableByteChannel {
    private static final int LEAST_REQUEST = 1 << 16;
    private static final int MOST_REQUEST = 1 << 22;
    private static final int MOST_KEPT = 1 << 24;

    private final long size;
    private final Ranges ranges;

    /** By their first byte. */
    private final NavigableMap<Long, byte[]> kept = new TreeMap<>();

    private final Deque<Long> oldestFirst = new ArrayDeque<>();
    private long keptBytes;
    private long position;
    private boolean closed;

    interface Ranges {
        void fill(long from, byte[] into);
    }

    RangedChannel(long size, Ranges ranges) {
        this.size = size;
        this.ranges = ranges;
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        if (closed) {
            throw new ClosedChannelException();
        }
        if (position >= size) {
            return -1;
        }
        Map.Entry<Long, byte[]> run = kept.floorEntry(position);
        if (run == null || position - run.getKey() >= run.getValue().length) {
            run = fetchAfter(run, into.remaining());
        }
        int start = (int) (position - run.getKey());
        int count = Math.min(into.remaining(), run.getValue().length - start);
        into.put(run.getValue(), start, count);
        position += count;
        return count;
    }

    private Map.Entry<Long, byte[]> fetchAfter(Map.@Nullable Entry<Long, byte[]> before, int needed) {
        boolean follows = before != null && position - before.getKey() < 2L * before.getValue().length;
        long wanted = Math.max(
                needed + (long) LEAST_REQUEST,
                follows ? 2L * requireNonNull(before).getValue().length : 0);
        long end = requireNonNullElse(kept.higherKey(position), size);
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
    public long position() {
        return position;
    }

    @Override
    public SeekableByteChannel position(long newPosition) {
        position = newPosition;
        return this;
    }

    @Override
    public long size() {
        return size;
    }

    @Override
    public int write(ByteBuffer bytes) {
        throw new NonWritableChannelException();
    }

    @Override
    public SeekableByteChannel truncate(long newSize) {
        throw new NonWritableChannelException();
    }

    @Override
    public boolean isOpen() {
        return !closed;
    }

    @Override
    public void close() {
        closed = true;
        kept.clear();
    }
}
