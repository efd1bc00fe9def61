package dev.millrace.s3.internal;

import dev.millrace.internal.RemoteChannel;
import dev.millrace.internal.Threads;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.SeekableByteChannel;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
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
    private static final int AT_ONCE = 64;
    private static final ThreadPoolExecutor AHEAD = new ThreadPoolExecutor(
            AT_ONCE, AT_ONCE, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), new Threads("read-ahead"));

    static {
        AHEAD.allowCoreThreadTimeOut(true);
    }

    /** Those of all files, in order of use. */
    private static final Map<Key, FutureTask<byte[]>> KEPT = new LinkedHashMap<>(16, 0.75f, true);

    private final long size;
    private final RemoteChannel.Ranges ranges;
    private int channels;

    private record Key(RemoteBlocks file, long block) {}

    RemoteBlocks(long size, RemoteChannel.Ranges ranges) {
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

    private void fetchAhead(long block) {
        Key key = new Key(this, block);
        if (!has(block)) {
            var unused = request(block);
            AHEAD.execute(() -> {
                // By its turn the file may be closed.
                FutureTask<byte[]> request;
                synchronized (KEPT) {
                    request = KEPT.get(key);
                }
                if (request != null) {
                    request.run();
                }
            });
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
            fetchAhead(block + far);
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

    private final class Channel extends RemoteChannel {
        private long block = -1;
        private byte[] bytes = {};

        Channel() {
            super(size);
        }

        @Override
        protected ByteBuffer bytesAt(long from, int wanted) throws IOException {
            if (from / BLOCK != block) {
                bytes = bytesOf(from / BLOCK);
                block = from / BLOCK;
            }
            return ByteBuffer.wrap(bytes).position((int) (from % BLOCK));
        }

        @Override
        public void expect(long from, long to) {
            // With more on its way, blocks would be dropped before they are read.
            for (long next = Math.max(0, from) / BLOCK;
                    next * BLOCK < Math.min(to, size)
                            && AHEAD.getActiveCount() + AHEAD.getQueue().size() < MOST_KEPT / 2;
                    next++) {
                fetchAhead(next);
            }
        }

        @Override
        protected void release() {
            synchronized (KEPT) {
                if (--channels == 0) {
                    KEPT.keySet().removeIf(key -> key.file.equals(RemoteBlocks.this));
                }
            }
        }
    }
}
