package dev.millrace.gpu.internal.djl;

import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.util.NativeResource;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.concurrent.atomic.AtomicReference;

/** A tensor's own memory. DJL's public way there first copies from a GPU, and makes three more native calls. */
public final class TensorMemory {
    private static final MethodHandle VIEW = Jni.method("torchDirectByteBuffer", ByteBuffer.class, long.class);
    private static final MethodHandle IS_CONTIGUOUS = Jni.method("torchIsContiguous", boolean.class, long.class);

    private static final Field HANDLE = Reflect.field(NativeResource.class, "handle");

    private TensorMemory() {}

    /** Exchanges the tensors of two arrays of one shape, type and device. Whoever holds either then has the other's values. */
    public static void swap(NDArray first, NDArray second) {
        AtomicReference<Long> one = Reflect.value(HANDLE, first);
        AtomicReference<Long> other = Reflect.value(HANDLE, second);
        one.set(other.getAndSet(one.get()));
    }

    /** The tensor must be dense and contiguous, as a new one is. The buffer must not outlive it. */
    public static ByteBuffer of(NDArray tensor) {
        long handle = ((PtNDArray) tensor).getHandle();
        try {
            return ((ByteBuffer) VIEW.invokeExact(handle)).order(ByteOrder.nativeOrder());
        } catch (Throwable e) {
            throw new EngineException("Cannot find a tensor's memory", e);
        }
    }

    static boolean isContiguous(NDArray tensor) {
        long handle = ((PtNDArray) tensor).getHandle();
        try {
            return (boolean) IS_CONTIGUOUS.invokeExact(handle);
        } catch (Throwable e) {
            throw new EngineException("Cannot find a tensor's layout", e);
        }
    }
}
