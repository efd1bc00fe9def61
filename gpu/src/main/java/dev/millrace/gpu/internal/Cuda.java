package dev.millrace.gpu.internal;

import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import java.nio.ByteBuffer;

/** Every CUDA call that Millrace makes. Handles and addresses are plain numbers, and a failure is an {@link EngineException}. */
public interface Cuda {
    /** The stream on which DJL runs all its kernels. */
    long DEFAULT_STREAM = 0;

    /** Makes a device current on the calling thread. */
    void setDevice(int device);

    /** Returns where a dense tensor's elements are, in its device's memory. */
    long addressOf(NDArray tensor);

    ByteBuffer allocatePinned(int bytes);

    void freePinned(ByteBuffer buffer);

    /** Creates a stream that does not wait for the default one by itself. */
    long createStream();

    void destroyStream(long stream);

    long createEvent();

    void destroyEvent(long event);

    /** Queues a copy of the whole buffer, and returns at once. */
    void copy(ByteBuffer pinned, long address, long stream);

    void record(long event, long stream);

    /** Makes later work on the stream wait for the event. */
    void streamWait(long stream, long event);

    /** Blocks the calling thread until the event has happened. */
    void await(long event);
}
