package dev.millrace.gpu.internal.device;

import ai.djl.ndarray.NDArray;
import dev.millrace.gpu.internal.Cuda;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A runtime that does everything as late as CUDA may. CPU tensors stand for device memory, and each is handed out while a
 * queued kernel still writes to it.
 */
class SimulatedCuda implements Cuda {
    final List<String> faults = new ArrayList<>();
    int resources;
    private final Map<Long, Deque<Runnable>> streams = new HashMap<>(Map.of(DEFAULT_STREAM, new ArrayDeque<>()));
    /** For each event, what makes its stream run up to it. */
    private final Map<Long, Runnable> events = new HashMap<>();

    private final Map<Long, NDArray> tensors = new HashMap<>();
    private final Set<Long> copying = new HashSet<>();
    private long handles;

    /** What a trainer does first: run a kernel on the default stream, behind those that are queued. */
    synchronized void launchOn(NDArray tensor) {
        drain(DEFAULT_STREAM);
        if (copying.stream()
                .map(tensors::get)
                .anyMatch(pending -> pending.getUid().equals(tensor.getUid()))) {
            faults.add("a tensor was read before its copy had finished");
        }
    }

    @Override
    public void setDevice(int device) {}

    @Override
    public synchronized long addressOf(NDArray tensor) {
        long address = ++handles;
        tensors.put(address, tensor);
        streams.get(DEFAULT_STREAM).add(() -> {
            if (!tensor.isReleased()) {
                ByteBuffer memory = tensor.toByteBuffer(true);
                memory.put(0, (byte) ~memory.get(0));
            }
        });
        return address;
    }

    @Override
    public synchronized ByteBuffer allocatePinned(int bytes) {
        resources++;
        return ByteBuffer.allocateDirect(bytes);
    }

    @Override
    public synchronized void freePinned(ByteBuffer buffer) {
        resources--;
    }

    @Override
    public synchronized long createStream() {
        streams.put(++handles, new ArrayDeque<>());
        resources++;
        return handles;
    }

    @Override
    public synchronized void destroyStream(long stream) {
        drain(stream);
        resources--;
    }

    @Override
    public synchronized long createEvent() {
        resources++;
        return ++handles;
    }

    @Override
    public synchronized void destroyEvent(long event) {
        resources--;
    }

    @Override
    public synchronized void copy(ByteBuffer pinned, long address, long stream) {
        int whenQueued = pinned.hashCode();
        copying.add(address);
        streams.get(stream).add(() -> {
            copying.remove(address);
            if (pinned.hashCode() != whenQueued) {
                faults.add("a buffer was reused before its copy had finished");
            }
            if (tensors.get(address).isReleased()) {
                faults.add("a tensor was freed before its copy had finished");
            } else {
                tensors.get(address).toByteBuffer(true).put(pinned.duplicate());
            }
        });
    }

    @Override
    public synchronized void record(long event, long stream) {
        AtomicBoolean reached = new AtomicBoolean();
        streams.get(stream).add(() -> reached.set(true));
        events.put(event, () -> {
            while (!reached.get()) {
                streams.get(stream).remove().run();
            }
        });
    }

    @Override
    public synchronized void streamWait(long stream, long event) {
        streams.get(stream).add(events.get(event));
    }

    @Override
    public synchronized void await(long event) {
        events.get(event).run();
    }

    private void drain(long stream) {
        while (!streams.get(stream).isEmpty()) {
            streams.get(stream).remove().run();
        }
    }
}
