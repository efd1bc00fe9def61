package dev.millrace.gpu.internal.device;

import ai.djl.Device;
import ai.djl.engine.Engine;
import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;
import com.sun.jna.NativeLibrary;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.gpu.EngineReport;
import dev.millrace.gpu.internal.djl.Managers;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks that a device is there. DJL lets a manager name any, and fails later with a message about PyTorch's backends. */
public final class Devices {
    private static final Logger LOG = LoggerFactory.getLogger(DeviceBatches.class);
    private static final AtomicBoolean WARNED = new AtomicBoolean();

    private Devices() {}

    public static void require(Engine engine, Device device) {
        if (device.equals(Device.cpu())) {
            return;
        }
        try (NDManager manager = Managers.unlisted(engine, device)) {
            manager.zeros(new Shape(1));
        } catch (EngineException e) {
            EngineReport report = EngineReport.load();
            throw new IllegalStateException(
                    "There is no usable %s. %s"
                            .formatted(
                                    device,
                                    report.gpus() == 0
                                            ? report.advice()
                                            : "The last GPU that the engine sees is %s; check CUDA_VISIBLE_DEVICES, and that it has memory free."
                                                    .formatted(Device.gpu(report.gpus() - 1))),
                    e);
        }
    }

    /** Says, once in a process, that a GPU may be standing idle. DJL falls back to the CPU without a word. */
    static void warnOfIdleGpu() {
        if (!WARNED.getAndSet(true) && hasDriver()) {
            EngineReport report = EngineReport.load();
            LOG.warn(
                    "Training on the CPU, though this machine has an NVIDIA driver. {}",
                    report.gpus() > 0
                            ? "To use the GPU, make the model or the NDManager on Device.gpu()."
                            : report.advice());
        }
    }

    public static boolean hasDriver() {
        return canLoad(com.sun.jna.Platform.isWindows() ? "nvcuda" : "libcuda.so.1");
    }

    public static boolean canLoad(String library) {
        try {
            NativeLibrary.getInstance(library);
            return true;
        } catch (UnsatisfiedLinkError e) {
            return false;
        }
    }
}
