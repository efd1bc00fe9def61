package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.Tensor;
import java.util.Map;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** An epoch of shuffled in-memory rows as tensors, for JMH. What is allocated for each batch shrinks with the batch size. */
@State(Scope.Benchmark)
public class DensePath {
    private static final int ROWS = 1 << 20;

    @Param({"256", "4096"})
    public int batchSize;

    private NDManager manager;
    private DeviceBatches batches;

    @Setup
    public void open() {
        var dataset =
                Dataset.ofColumns(Map.of("x", Tensor.of(new float[64 * ROWS], ROWS, 64), "label", new long[ROWS]));
        manager = NDManager.newBaseManager(Device.cpu());
        batches = DeviceBatches.open(
                DataLoader.from(dataset).shuffle(0).batchSize(batchSize).build(), manager);
    }

    @Benchmark
    @OperationsPerInvocation(ROWS)
    public long epoch() {
        long values = 0;
        for (DeviceBatch batch : batches) {
            values += batch.get("x").size() + batch.get("label").size();
        }
        return values;
    }

    @TearDown
    public void close() {
        manager.close();
    }
}
