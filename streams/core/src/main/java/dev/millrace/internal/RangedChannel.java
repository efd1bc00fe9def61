package dev.millrace.internal;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.SeekableByteChannel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.FutureTask;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * A file for which each request costs a round trip. Reading on from where a request ended doubles the next, and starts the one after it in
 * the background. Several such runs are kept, as the columns of a table need.
 */
public final class RangedChannel implements SeekableByteChannel {
    private static final int LEAST_REQUEST = 1 << 16;
    private static final int MOST_REQUEST = 1 << 22;
    private static final int MOST_KEPT = 1 << 25;
    private static final ExecutorService AHEAD = new ThreadPoolExecutor(
            0,
            64,
            1,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            new Threads("read-ahead"),
            new ThreadPoolExecutor.DiscardPolicy());

    private final long size;
    private final Ranges ranges;

    /** By their first byte. */
    private final NavigableMap<Long, Part> kept = new TreeMap<>();

    private final Deque<Part> oldestFirst = new ArrayDeque<>();
    private long keptBytes;
    private long position;
    private boolean closed;

    /** Several threads call it at once. */
    public interface Ranges {
        void fill(long from, byte[] into) throws IOException;
    }

    /** {@code follows} says that it goes on from another, so that the next is likely to be wanted too. */
    private record Part(long from, int length, boolean follows, FutureTask<byte[]> request) {
        long end() {
            return from + length;
        }

        byte[] bytes() throws IOException {
            request.run(); // Unless another thread has begun.
            try {
                return request.get();
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new ClosedByInterruptException();
            } catch (ExecutionException e) {
                if (e.getCause() instanceof RuntimeException failure) {
                    throw failure;
                }
                throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
            }
        }
    }

    public RangedChannel(long size, Ranges ranges) {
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
        Part part = Optional.ofNullable(kept.floorEntry(position))
                .map(Map.Entry::getValue)
                .orElse(null);
        if (part == null || position >= part.end()) {
            long after = part != null && position - part.end() < part.length ? 2L * part.length : 0;
            part = add(position, Math.max(into.remaining() + (long) LEAST_REQUEST, after), after > 0);
        }
        if (part.follows && part.end() < size && !kept.containsKey(part.end())) {
            AHEAD.execute(add(part.end(), 2L * part.length, true).request);
        }
        int count = (int) Math.min(into.remaining(), part.end() - position);
        into.put(part.bytes(), (int) (position - part.from), count);
        position += count;
        return count;
    }

    private Part add(long from, long wanted, boolean follows) {
        int length =
                (int) Math.min(Math.min(wanted, MOST_REQUEST), requireNonNullElse(kept.higherKey(from), size) - from);
        Part part = new Part(from, length, follows, new FutureTask<>(() -> {
            byte[] bytes = new byte[length];
            ranges.fill(from, bytes);
            return bytes;
        }));
        for (keptBytes += length; keptBytes > MOST_KEPT; ) {
            Part oldest = oldestFirst.removeFirst();
            kept.remove(oldest.from);
            keptBytes -= oldest.length;
        }
        kept.put(from, part);
        oldestFirst.addLast(part);
        return part;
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
        oldestFirst.clear();
    }
}
