package dev.millrace.s3.internal;

import dev.millrace.internal.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.SeekableByteChannel;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.FutureTask;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * One version of a file for which each request costs a round trip. It is fetched in blocks, which its open channels share, as the many
 * readers of a shuffled table need. They are dropped when the last channel closes.
 */
final class RemoteBlocks {
    private static final int BLOCK = 1 << 20;
    private static final int MOST_AHEAD = 16;
    private static final long MOST_KEPT = Math.min(256, Runtime.getRuntime().maxMemory() / 8 / BLOCK);
    private static final ExecutorService AHEAD = new ThreadPoolExecutor(
            0,
            32,
            1,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            new Threads("read-ahead"),
            new ThreadPoolExecutor.DiscardPolicy());

    /** Those of all files, in order of use. */
    private static final Map<Key, FutureTask<byte[]>> KEPT = new LinkedHashMap<>(16, 0.75f, true);

    private final long size;
    private final Ranges ranges;
    private int channels;

    /** Several threads call it at once. */
    interface Ranges {
        void fill(long from, byte[] into) throws IOException;
    }

    private record Key(RemoteBlocks file, long block) {}

    RemoteBlocks(long size, Ranges ranges) {
        this.size = size;
        this.ranges = ranges;
    }

    SeekableByteChannel open() {
        synchronized (KEPT) {
            channels++;
        }
        return new Channel();
    }

    private FutureTask<byte[]> request(long block) {
        synchronized (KEPT) {
            FutureTask<byte[]> request = KEPT.computeIfAbsent(
                    new Key(this, block),
                    unused -> new FutureTask<>(() -> {
                        byte[] bytes = new byte[(int) Math.min(BLOCK, size - block * BLOCK)];
                        ranges.fill(block * BLOCK, bytes);
                        return bytes;
                    }));
            if (KEPT.size() > MOST_KEPT) {
                KEPT.remove(KEPT.keySet().iterator().next());
            }
            return request;
        }
    }

    private boolean has(long block) {
        synchronized (KEPT) {
            return KEPT.containsKey(new Key(this, block));
        }
    }

    /** It reads as far ahead as the blocks before have been wanted in a row, so a look at a header or footer costs one request. */
    private byte[] bytesOf(long block) throws IOException {
        FutureTask<byte[]> request = request(block);
        for (int far = 1;
                far <= Math.min(MOST_AHEAD, MOST_KEPT / 8)
                        && has(block - (far + 3) / 4)
                        && (block + far) * BLOCK < size;
                far++) {
            if (!has(block + far)) {
                AHEAD.execute(request(block + far));
            }
        }
        request.run(); // Unless another thread has begun.
        try {
            return request.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ClosedByInterruptException();
        } catch (ExecutionException e) {
            synchronized (KEPT) {
                KEPT.remove(new Key(this, block), request);
            }
            if (e.getCause() instanceof RuntimeException failure) {
                throw failure;
            }
            throw e.getCause() instanceof IOException failure ? failure : new IOException(e.getCause());
        }
    }

    private final class Channel implements SeekableByteChannel {
        private long position;
        private boolean closed;
        private long block = -1;
        private byte[] bytes = {};

        @Override
        public int read(ByteBuffer into) throws IOException {
            if (closed) {
                throw new ClosedChannelException();
            }
            if (position >= size) {
                return -1;
            }
            if (position / BLOCK != block) {
                bytes = bytesOf(position / BLOCK);
                block = position / BLOCK;
            }
            int start = (int) (position % BLOCK);
            int count = Math.min(into.remaining(), bytes.length - start);
            into.put(bytes, start, count);
            position += count;
            return count;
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
        public int write(ByteBuffer from) {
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
            synchronized (KEPT) {
                if (!closed && --channels == 0) {
                    KEPT.keySet().removeIf(key -> key.file.equals(RemoteBlocks.this));
                }
                closed = true;
            }
        }
    }
}
