package dev.millrace.gpu;

import ai.djl.Device;
import ai.djl.engine.Engine;
import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.Shape;

/** Checks that a device is there. DJL lets a manager name any, and fails later with a message about PyTorch's backends. */
final class Devices {
    private Devices() {}

    static void require(Engine engine, Device device) {
        if (device.equals(Device.cpu())) {
            return;
        }
        try (NDManager manager = engine.newBaseManager(device)) {
            manager.zeros(new Shape(1));
        } catch (EngineException e) {
            throw new IllegalStateException(
                    "There is no usable %s. A GPU needs an NVIDIA driver, the CUDA runtime 12.8 or later, and ai.djl.pytorch:pytorch-native-cu128 on the class path; DJL counts %d"
                            .formatted(device, engine.getGpuCount()),
                    e);
        }
    }
}
