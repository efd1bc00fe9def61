package dev.millrace.gpu.internal;

import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.LongByReference;
import com.sun.jna.ptr.PointerByReference;
import dev.millrace.gpu.internal.djl.TensorMemory;
import java.nio.ByteBuffer;

/** The system's CUDA runtime, through JNA. */
public final class CudaRuntime implements Cuda {
    /** The one that DJL counts GPUs with. */
    public static final String LIBRARY = Platform.isWindows() ? "cudart64_12" : "cudart";

    private static final int PORTABLE_MEMORY = 1;
    private static final int NON_BLOCKING_STREAM = 1;
    /** Blocking sync, so that a waiting worker does not spin, and no timing. */
    private static final int SLEEPING_EVENT = 1 | 2;

    private static final int HOST_TO_DEVICE = 1;

    private final NativeLibrary library;

    public CudaRuntime() {
        try {
            library = NativeLibrary.getInstance(LIBRARY);
        } catch (UnsatisfiedLinkError e) {
            throw new IllegalStateException(
                    "Pinned copies need the CUDA runtime; install it, or name its folder in jna.library.path", e);
        }
    }

    @Override
    public void setDevice(int device) {
        call("cudaSetDevice", device);
    }

    @Override
    public long addressOf(NDArray tensor) {
        // The buffer points into device memory, so Java must never read it.
        return Pointer.nativeValue(Native.getDirectBufferPointer(TensorMemory.of(tensor)));
    }

    @Override
    public ByteBuffer allocatePinned(int bytes) {
        PointerByReference memory = new PointerByReference();
        call("cudaHostAlloc", memory, (long) bytes, PORTABLE_MEMORY);
        return memory.getValue().getByteBuffer(0, bytes);
    }

    @Override
    public void freePinned(ByteBuffer buffer) {
        call("cudaFreeHost", Native.getDirectBufferPointer(buffer));
    }

    @Override
    public long createStream() {
        return create("cudaStreamCreateWithFlags", NON_BLOCKING_STREAM);
    }

    @Override
    public void destroyStream(long stream) {
        call("cudaStreamDestroy", stream);
    }

    @Override
    public long createEvent() {
        return create("cudaEventCreateWithFlags", SLEEPING_EVENT);
    }

    @Override
    public void destroyEvent(long event) {
        call("cudaEventDestroy", event);
    }

    @Override
    public void copy(ByteBuffer pinned, long address, long stream) {
        call(
                "cudaMemcpyAsync",
                address,
                Native.getDirectBufferPointer(pinned),
                (long) pinned.capacity(),
                HOST_TO_DEVICE,
                stream);
    }

    @Override
    public void record(long event, long stream) {
        call("cudaEventRecord", event, stream);
    }

    @Override
    public void streamWait(long stream, long event) {
        call("cudaStreamWaitEvent", stream, event, 0);
    }

    @Override
    public void await(long event) {
        call("cudaEventSynchronize", event);
    }

    private long create(String function, int flags) {
        LongByReference handle = new LongByReference();
        call(function, handle, flags);
        return handle.getValue();
    }

    private void call(String function, Object... arguments) {
        int status = library.getFunction(function).invokeInt(arguments);
        if (status != 0) {
            throw new EngineException(function + " failed: "
                    + library.getFunction("cudaGetErrorString").invokeString(new Object[] {status}, false));
        }
    }
}
