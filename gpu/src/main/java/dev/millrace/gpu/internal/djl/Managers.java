package dev.millrace.gpu.internal.djl;

import ai.djl.Device;
import ai.djl.engine.Engine;
import ai.djl.ndarray.BaseNDManager;
import ai.djl.ndarray.NDManager;
import java.lang.reflect.Field;

/** Managers for arrays that Millrace frees on threads of its own. */
public final class Managers {
    private static final Field UID = Reflect.field(BaseNDManager.class, "uid");

    private Managers() {}

    /**
     * Returns one that is on no other manager's list. {@code GradientCollector.zeroGradients} visits every array that it can reach
     * from the engine's root, and fails or crashes if another thread frees one meanwhile.
     */
    public static NDManager unlisted(Engine engine, Device device) {
        NDManager manager = engine.newBaseManager(device);
        manager.getParentManager().detachInternal(Reflect.value(UID, manager));
        return manager;
    }
}
