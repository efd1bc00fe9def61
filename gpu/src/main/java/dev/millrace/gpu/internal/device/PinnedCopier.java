package dev.millrace.gpu.internal.device;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.internal.Cuda;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Copies from pinned memory on streams of its own, so that copies overlap the kernels on DJL's stream. Each call borrows
 * a lane, so there are as many as calls have run at once.
 */
final class PinnedCopier implements Copier {
    /** Pinned memory is taken from the whole machine, so a batch of more bytes goes DJL's way. */
    static final int LARGEST_BATCH = 512 << 20;

    private static final int ALIGNMENT = 256;

    private final Cuda cuda;
    private final int largestBatch;
    private final Map<Integer, Deque<Lane>> idle = new HashMap<>();
    private boolean closed;

    PinnedCopier(Cuda cuda, int largestBatch) {
        this.largestBatch = largestBatch;
        this.cuda = cuda;
    }

    @Override
    public List<NDArray> copy(NDManager manager, List<HostArray> arrays) {
        long bytes = arrays.stream().mapToLong(PinnedCopier::aligned).sum();
        if (bytes > largestBatch) {
            return BLOCKING.copy(manager, arrays);
        }
        int device = manager.getDevice().getDeviceId();
        cuda.setDevice(device);
        Lane lane = borrow(device);
        try {
            return lane.copy(manager, arrays, (int) bytes);
        } finally {
            giveBack(device, lane);
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        idle.values().forEach(lanes -> lanes.forEach(Lane::free));
        idle.clear();
    }

    private synchronized Lane borrow(int device) {
        Deque<Lane> lanes = idle.get(device);
        return lanes == null || lanes.isEmpty() ? new Lane() : lanes.pop();
    }

    private synchronized void giveBack(int device, Lane lane) {
        if (closed) {
            lane.free();
        } else {
            idle.computeIfAbsent(device, unused -> new ArrayDeque<>()).push(lane);
        }
    }

    private static long aligned(HostArray array) {
        return (array.bytes() + ALIGNMENT - 1L) / ALIGNMENT * ALIGNMENT;
    }

    private final class Lane {
        private final long stream = cuda.createStream();
        private final long allocated = cuda.createEvent();
        private final long copied = cuda.createEvent();
        private @Nullable ByteBuffer pinned;

        List<NDArray> copy(NDManager manager, List<HostArray> arrays, int bytes) {
            ByteBuffer buffer = reserve(bytes);
            List<NDArray> tensors =
                    arrays.stream().map(array -> array.allocate(manager)).toList();
            long[] addresses = tensors.stream()
                    .mapToLong(tensor -> tensor.isEmpty() ? 0 : cuda.addressOf(tensor))
                    .toArray();
            // The allocator may have handed out memory that queued kernels still use.
            cuda.record(allocated, Cuda.DEFAULT_STREAM);
            cuda.streamWait(stream, allocated);
            try {
                int at = 0;
                for (int i = 0; i < addresses.length; i++) {
                    HostArray array = arrays.get(i);
                    ByteBuffer slice = buffer.slice(at, array.bytes()).order(ByteOrder.nativeOrder());
                    array.writer().accept(slice);
                    if (array.bytes() > 0) {
                        cuda.copy(slice.clear(), addresses[i], stream);
                    }
                    at += (int) aligned(array);
                }
            } finally {
                // Before anybody reads or frees a tensor, or fills the buffer again.
                cuda.record(copied, stream);
                cuda.await(copied);
            }
            return tensors;
        }

        private ByteBuffer reserve(int bytes) {
            if (pinned == null || pinned.capacity() < bytes) {
                freeBuffer();
                // With room to spare, since pinning is slow and padded batches vary.
                pinned = cuda.allocatePinned(bytes + bytes / 4 + ALIGNMENT);
            }
            return pinned;
        }

        private void freeBuffer() {
            if (pinned != null) {
                cuda.freePinned(pinned);
                pinned = null;
            }
        }

        void free() {
            freeBuffer();
            cuda.destroyEvent(allocated);
            cuda.destroyEvent(copied);
            cuda.destroyStream(stream);
        }
    }
}
