package dev.millrace.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import ai.djl.Device;
import ai.djl.engine.Engine;
import dev.millrace.gpu.internal.device.Devices;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIf;

/** {@code mvn test -pl gpu -am -Dgroups=gpu} runs just these. */
@Tag("gpu")
@EnabledIf(value = "dev.millrace.gpu.OnGpuTest#hasGpu", disabledReason = "needs an NVIDIA GPU and DJL's CUDA build")
class OnGpuTest extends DeviceColumnsTest {
    static boolean hasGpu() {
        return catchThrowable(() -> Devices.require(Engine.getInstance(), Device.gpu())) == null;
    }

    @Override
    Device device() {
        return Device.gpu();
    }

    @Test
    void arrays_areOnTheGpu() {
        try (var batches = open(DataLoader.from(Dataset.of(List.of(1))))) {
            assertThat(batches.iterator().next().get("value").getDevice()).isEqualTo(Device.gpu(0));
        }
    }
}
