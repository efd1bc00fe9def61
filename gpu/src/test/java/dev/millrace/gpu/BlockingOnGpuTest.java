package dev.millrace.gpu;

import org.junit.jupiter.api.condition.EnabledIf;

@EnabledIf(value = "dev.millrace.gpu.OnGpuTest#hasGpu", disabledReason = "needs an NVIDIA GPU and DJL's CUDA build")
class BlockingOnGpuTest extends OnGpuTest {
    @Override
    DeviceOptions adjust(DeviceOptions options) {
        return options.blocking();
    }
}
