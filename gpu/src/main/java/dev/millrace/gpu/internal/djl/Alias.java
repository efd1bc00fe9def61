package dev.millrace.gpu.internal.djl;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.engine.PtNDManager;

/** Another array's tensor, which it never frees. The results of its operations join a manager of its own. */
class Alias extends PtNDArray {
    private final PtNDArray original;

    Alias(PtNDArray original, NDManager manager) {
        super((PtNDManager) manager, original.getHandle());
        this.original = original;
    }

    @Override
    public Long getHandle() {
        return original.getHandle();
    }

    @Override
    public Device getDevice() {
        return original.getDevice();
    }

    @Override
    public void close() {
        getManager().detachInternal(getUid());
    }
}
