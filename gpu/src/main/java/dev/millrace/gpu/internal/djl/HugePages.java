package dev.millrace.gpu.internal.djl;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import java.nio.ByteBuffer;

/** A large tensor is fresh memory each time, and on Linux, faulting it in 4 KiB at a time costs several times what filling it does. */
public final class HugePages {
    private static final long PAGE = 2 << 20;
    private static final int MADV_HUGEPAGE = 14;

    private HugePages() {}

    /** Asks for huge pages, and returns the buffer. Where they are turned off, this changes nothing. */
    public static ByteBuffer advise(ByteBuffer memory) {
        if (memory.capacity() >= 2 * PAGE && Platform.isLinux()) {
            long address = Pointer.nativeValue(Native.getDirectBufferPointer(memory));
            long start = (address + PAGE - 1) & -PAGE;
            long length = ((address + memory.capacity()) & -PAGE) - start;
            NativeLibrary.getInstance(Platform.C_LIBRARY_NAME)
                    .getFunction("madvise")
                    .invokeInt(new Object[] {start, length, MADV_HUGEPAGE});
        }
        return memory;
    }
}
