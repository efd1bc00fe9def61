package dev.millrace.gpu;

import static dev.millrace.gpu.NativeMemoryTest.resources;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import ai.djl.Device;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.millrace.gpu.internal.device.DeviceRun;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.BatchSizes;
import dev.millrace.rows.Rows;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.Collator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class DeviceBatchesTest {
    @AutoClose
    final NDManager manager = NDManager.newBaseManager(Device.cpu());

    record Sample(float[][] x, long y, short small, boolean flag, Double maybe, String name) {}

    private static DataLoader samples(int count, int batchSize) {
        return DataLoader.from(Dataset.byRow(
                        count,
                        i -> new Sample(
                                new float[][] {{i, 0.5f}}, i, (short) -i, i % 2 == 0, i == 1 ? null : 1.0, "n" + i)))
                .batchSize(batchSize)
                .build();
    }

    @Test
    void columns_becomeArraysOnTheManagersDevice() {
        try (var batches = DeviceBatches.open(samples(3, 2), manager)) {
            DeviceBatch batch = batches.iterator().next();

            assertThat(batch.get("x").getShape()).isEqualTo(new Shape(2, 1, 2));
            assertThat(batch.get("x").toFloatArray()).containsExactly(0, 0.5f, 1, 0.5f);
            assertThat(batch.get("x").getDevice()).isEqualTo(manager.getDevice());
            assertThat(batch.get("y").toLongArray()).containsExactly(0, 1);
            assertThat(batch.get("small").toIntArray()).containsExactly(0, -1);
            assertThat(batch.get("flag").toBooleanArray()).containsExactly(true, false);
            assertThat(batch.host().column("name").toList()).containsExactly("n0", "n1");
            assertThatThrownBy(() -> batch.get("maybe"))
                    .hasMessageContaining("row 1: column \"maybe\": the value is missing");
            assertThatThrownBy(() -> batch.get("name")).hasMessageContaining("holds string");
        }
    }

    @Test
    void aFreedBatch_throwsInJava() {
        try (var batches = DeviceBatches.open(samples(4, 2), manager)) {
            Iterator<DeviceBatch> loop = batches.iterator();
            DeviceBatch batch = loop.next();
            NDArray x = batch.get("x");
            assertThat(loop.hasNext()).isTrue();

            assertThatThrownBy(() -> batch.get("x")).hasMessageContaining("was freed");
            assertThatThrownBy(x::toFloatArray).isInstanceOf(IllegalStateException.class);
        }
    }

    @Test
    void zeroingAllGradients_neverMeetsAnArrayThatAWorkerMayFree() {
        try (var batches = DeviceBatches.open(samples(40, 2), manager)) {
            NDArray x = batches.iterator().next().get("x");
            NDArray own = manager.ones(new Shape(1));

            assertThat(manager.getParentManager().getManagedArrays())
                    .map(NDArray::getUid)
                    .contains(own.getUid())
                    .doesNotContain(x.getUid());
        }
    }

    @Test
    void aView_outlivesItsBatchAndAGarbageCollection() {
        NDArray view;
        try (var batches = DeviceBatches.open(samples(4, 2), manager)) {
            view = batches.iterator().next().get("x").reshape(4);
            view.attach(manager);
            batches.forEach(batch -> assertThat(batch.size()).isEqualTo(2));
        }
        System.gc();
        assertThat(view.toFloatArray()).containsExactly(0, 0.5f, 1, 0.5f);
    }

    @Test
    void after200Epochs_halfAbandoned_nothingIsLive() {
        int before = resources(manager);
        List<NDManager> managers = new ArrayList<>();
        List<NDArray> arrays = new ArrayList<>();
        DeviceBatches batches = DeviceBatches.open(samples(100, 4), manager);
        try (batches) {
            for (int epoch = 0; epoch < 200; epoch++) {
                for (DeviceBatch batch : batches) {
                    arrays.add(batch.get("x").mul(2));
                    // Those that were only prefetched too.
                    ((DeviceRun) batches).preparer.live.forEach(staged -> managers.add(staged.manager()));
                    if (epoch % 2 == 1 && batch.host().origins().offset(0) >= epoch % 40) {
                        break;
                    }
                }
            }
        }
        assertThat(((DeviceRun) batches).preparer.live).isEmpty();
        assertThat(managers).hasSizeGreaterThan(arrays.size()).noneMatch(NDManager::isOpen);
        assertThat(arrays.stream().allMatch(NDArray::isReleased)).isTrue();
        assertThat(resources(manager)).isEqualTo(before);
    }

    @Test
    void closingTheManager_closesTheRunFirst() {
        NDManager own = manager.newSubManager();
        DeviceBatches batches = DeviceBatches.open(samples(100_000, 4), own);
        Iterator<DeviceBatch> loop = batches.iterator();
        NDArray x = loop.next().get("x");
        own.close();

        assertThat(x.isReleased()).isTrue();
        assertThat(loop.hasNext()).isFalse();
        assertThat(((DeviceRun) batches).preparer.live).isEmpty();
    }

    @Test
    void closingFromAnotherThread_leavesTheTrainersBatchUntilItComesBack() {
        DeviceBatches batches = DeviceBatches.open(samples(100, 4), manager);
        Iterator<DeviceBatch> loop = batches.iterator();
        NDArray y = loop.next().get("y");
        CompletableFuture.runAsync(batches::close, task -> new Thread(task).start())
                .join();

        assertThat(y.toLongArray()).containsExactly(0, 1, 2, 3);
        assertThat(loop.hasNext()).isFalse();
        assertThat(y.isReleased()).isTrue();
    }

    @Test
    void usageReporting_isTurnedOffByStartingTheEngine() {
        // Nothing in this JVM sets the property but our provider, which DJL loads before it reports.
        assertThat(Engine.getDefaultEngineName()).isEqualTo("PyTorch");
        assertThat(System.getProperty("OPT_OUT_TRACKING")).isEqualTo("true");
    }

    @Test
    void ndArraysInRows_areArrayLikes() {
        NDArray matrix = manager.create(new float[][] {{1, 2}, {3, 4}});
        List<NDArray> rows = List.of(matrix, matrix.transpose(), matrix.toType(DataType.FLOAT16, true));
        int before = manager.getManagedArrays().size();

        assertThat(Collator.standard().toRows(rows).column("value").toTensor()).isEqualTo(Tensor.of(new float[][][] {
            {{1, 2}, {3, 4}}, {{1, 3}, {2, 4}}, {{1, 2}, {3, 4}}
        }));
        assertThat(manager.getManagedArrays()).hasSize(before);
        assertThat(Rows.of(Map.of("x", manager.create(new float[] {1, 2, 3})))
                        .column("x")
                        .toList())
                .containsExactly(1f, 2f, 3f);
    }

    @Test
    void theTypeThatAColumnWasAskedFor_neverChanges() {
        var loader = DataLoader.from(Dataset.<Object>of(List.of(1, 2.0, 2.5)))
                .batchSize(1)
                .build();
        try (var batches = DeviceBatches.open(loader, manager)) {
            Iterator<DeviceBatch> loop = batches.iterator();
            assertThat(loop.next().get("value").toLongArray()).containsExactly(1);
            assertThat(loop.next().get("value").toLongArray()).containsExactly(2);
            assertThatThrownBy(() -> loop.next().get("value"))
                    .hasMessageContaining("row 2: column \"value\": 2.5 has no exact int64");
        }
    }

    @Test
    void anAbsentGpu_isAnErrorThatSaysWhatToInstall() {
        assertThatThrownBy(() -> DeviceBatches.open(samples(1, 1), manager.newSubManager(Device.gpu(63))))
                .hasMessageContaining("no usable gpu(63)")
                .hasMessageContainingAll(
                        OnGpuTest.hasGpu()
                                ? new String[] {"The last GPU", "CUDA_VISIBLE_DEVICES"}
                                : new String[] {"MILLRACE_CUDA", "PYTORCH_LIBRARY_PATH"});
    }

    @Test
    void devicePrefetch_stopsAtItsBytes_howeverSmallTheRowsAreOnTheHost() {
        SparseVector wide = SparseVector.of(1 << 18, new int[] {1}, new float[] {1});
        var loader = DataLoader.from(Dataset.byRow(100, row -> wide))
                .batchSize(1)
                .parallelism(2)
                .prefetch(32, 4 << 20)
                .build();
        try (var batches = DeviceBatches.open(loader, manager, DeviceOptions.of(DeviceColumn.of("value")))) {
            Iterator<DeviceBatch> loop = batches.iterator();
            await().until(() -> ((DeviceRun) batches).preparer.live.size() >= 4);
            loop.forEachRemaining(
                    batch -> assertThat(((DeviceRun) batches).preparer.live).hasSizeLessThanOrEqualTo(4 + 2 + 1));
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void aHundredThousandBatches_withExitsAndExceptions_leaveNativeMemoryFlat() throws IOException {
        var loader = DataLoader.from(Dataset.ofColumns(Map.of("x", new float[4000][1024])))
                .shuffle(1)
                .batchSize(4)
                .build();
        long early = 0;
        for (int round = 0; round < 50; round++) {
            early = round == 10 ? nativeBytes() : early;
            try (var batches = DeviceBatches.open(loader, manager)) {
                batches.forEach(batch -> batch.get("x").neg());
                batches.iterator().next().keep().close();
                assertThatThrownBy(() -> batches.forEach(batch -> batch.get("absent")))
                        .hasMessageContaining("absent");
                batches.forEach(batch -> batch.get("x"));
            }
        }
        // The batches since then held 1.3 GB.
        assertThat(nativeBytes() - early).isLessThan(64 << 20);
    }

    /** The tests' heap has a fixed size and is touched at the start, so only native memory can make this grow. */
    private static long nativeBytes() throws IOException {
        return Files.readAllLines(Path.of("/proc/self/status")).stream()
                .filter(line -> line.startsWith("RssAnon:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) << 10)
                .sum();
    }

    @Test
    void theSizeOfDjlsArrays_isTheFirstOnesFirstDimension() {
        BatchSizes sizes = new BatchSizes();
        assertThat(sizes.of(new NDList(manager.zeros(new Shape(11, 3))))).isEqualTo(11);
        assertThat(sizes.of(Map.of("loss", manager.create(1f)))).isEqualTo(1);
    }
}
