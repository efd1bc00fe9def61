package dev.millrace.gpu.internal.device;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import com.sun.jna.Pointer;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceColumn;
import dev.millrace.gpu.DeviceOptions;
import dev.millrace.gpu.internal.Cuda;
import dev.millrace.gpu.internal.CudaRuntime;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.Padding;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PinnedCopierTest {
    /** Returns what went wrong. Rows grow, so that buffers are replaced on the way, and the last batches are too large to pin. */
    private static List<String> train(SimulatedCuda cuda) {
        var loader = DataLoader.from(Dataset.byRow(400, id -> Map.of("tokens", new long[(int) (long) id], "id", id)))
                .batchSize(8)
                .parallelism(3)
                .build();
        var options = DeviceOptions.of(DeviceColumn.padded("tokens", Padding.with(1)), DeviceColumn.of("id"));
        try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                var batches =
                        new DeviceRun(loader.open(), manager, CopyPlan.of(options), new PinnedCopier(cuda, 20_000))) {
            for (DeviceBatch batch : batches) {
                cuda.launchOn(batch.get("id"));
                if (!Arrays.equals(
                                batch.get("id").toLongArray(),
                                batch.rows().origins().offsets())
                        || batch.get("tokens").sum().getLong() != 28) {
                    cuda.faults.add("a batch arrived with other values");
                }
            }
        }
        assertThat(cuda.resources).isZero();
        return cuda.faults;
    }

    @Test
    void batches_arriveWhole_thoughCopiesFinishLate() {
        assertThat(train(new SimulatedCuda())).isEmpty();
    }

    @Test
    void aFailureInTheMiddle_leavesNoCopyInFlight() {
        SimulatedCuda cuda = new SimulatedCuda();
        var loader = DataLoader.from(Dataset.byRow(100, id -> Collections.singletonMap("x", id == 50 ? null : id)))
                .mapBatches(rows -> Map.of("a", new long[rows.size()], "x", rows.column("x")))
                .build();
        try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                var batches = new DeviceRun(
                        loader.open(),
                        manager,
                        CopyPlan.of(DeviceOptions.of(DeviceColumn.of("a"), DeviceColumn.of("x"))),
                        new PinnedCopier(cuda, 20_000))) {
            assertThatThrownBy(() -> batches.forEach(DeviceBatch::size)).hasMessageContaining("row 50");
        }
        assertThat(cuda.faults).isEmpty();
        assertThat(cuda.resources).isZero();
    }

    @Test
    void withoutTheFenceAfterAllocating_theSimulationFails() {
        assertThat(train(new SimulatedCuda() {
                    @Override
                    public synchronized void streamWait(long stream, long event) {}
                }))
                .contains("a batch arrived with other values");
    }

    @Test
    void withoutTheFenceAfterCopying_theSimulationFails() {
        assertThat(train(new SimulatedCuda() {
                    @Override
                    public synchronized void await(long event) {}
                }))
                .contains(
                        "a tensor was read before its copy had finished",
                        "a buffer was reused before its copy had finished");
    }

    @Test
    void theRealRuntime_findsATensorsMemory_andExplainsItsErrors() {
        assumeTrue(catchThrowable(CudaRuntime::new) == null, "needs the CUDA runtime library, though no GPU");
        Cuda cuda = new CudaRuntime();
        try (NDManager manager = NDManager.newBaseManager(Device.cpu())) {
            assertThat(new Pointer(cuda.addressOf(manager.arange(5, 9))).getIntArray(0, 4))
                    .containsExactly(5, 6, 7, 8);
        }
        assertThatThrownBy(() -> cuda.setDevice(999)).hasMessageMatching("cudaSetDevice failed: \\w.*");
    }
}
