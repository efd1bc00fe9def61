package dev.millrace.bench;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.gpu.DeviceOptions;
import dev.millrace.gpu.internal.Cuda;
import dev.millrace.gpu.internal.CudaRuntime;
import dev.millrace.gpu.internal.djl.Readback;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.Row;
import dev.millrace.rows.Tensor;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;

/** Times both ways of copying to a device, with batches of 64 images of 224 x 224 x 3 bytes and of 256 rows of 64 floats. Every image's sum is checked on the device. */
public final class GpuBench {
    public static final int ROWS = 8192;
    private static final int WIDTH = 224 * 224 * 3;
    private static final int BATCH_SIZE = 64;
    private static final int TABLE_ROWS_FOR_EACH_IMAGE = 128;
    private static final long STEP_NANOS = 5_000_000;
    private static final Map<String, DeviceOptions> COPIES =
            new TreeMap<>(Map.of("djl", DeviceOptions.DEFAULT.blocking(), "millrace", DeviceOptions.DEFAULT));

    private final NDManager manager;
    private final int rows;
    private final int passes;
    private final NDArray matrix;
    private final Map<String, Double> figures = new LinkedHashMap<>();

    private GpuBench(NDManager manager, int rows, int passes) {
        this.manager = manager;
        this.rows = rows;
        this.passes = passes;
        int side = manager.getDevice().isGpu() ? 2048 : 256;
        matrix = manager.randomUniform(0, 1, new Shape(side, side));
    }

    /** Returns each figure by name, as medians over the passes. On a CPU, which only tries the benchmark out, there is no limit. */
    public static Map<String, Double> run(Device device, int rows, int passes) {
        try (NDManager manager = NDManager.newBaseManager(device)) {
            // Says what to install if the device is absent, before any data is made.
            DeviceBatches.open(DataLoader.from(Dataset.of(List.of())).build(), manager)
                    .close();
            GpuBench bench = new GpuBench(manager, rows, passes);
            bench.images();
            bench.table();
            if (device.isGpu()) {
                bench.note("pinned-memcpy GB/s", bench::limit);
            }
            return bench.figures;
        }
    }

    private void images() {
        DataLoader loader =
                DataLoader.from(randomImages()).shuffle(0).batchSize(BATCH_SIZE).build();
        int products = productsInStep();
        COPIES.forEach((name, options) -> {
            try (DeviceBatches batches = DeviceBatches.open(loader, manager, options)) {
                note(name + " GB/s", () -> (double) rows * WIDTH / pass(batches, 0));
                note(name + " waiting %", () -> {
                    Duration before = batches.run().stats().waited();
                    long nanos = pass(batches, products);
                    return 100.0 * batches.run().stats().waited().minus(before).toNanos() / nanos;
                });
                // Waiting misses a copy that holds up the step's own kernels.
                try (DeviceBatch resident = batches.iterator().next().keep()) {
                    List<DeviceBatch> same =
                            Collections.nCopies((int) loader.length().count(), resident);
                    note(
                            name + " slower than resident %",
                            () -> 100.0 * pass(batches, products) / pass(same, products) - 100);
                }
            }
        });
    }

    /** Each pass opens and closes its run, so that pinning memory counts. */
    private void table() {
        Table table = Table.random(rows * TABLE_ROWS_FOR_EACH_IMAGE, 64);
        DataLoader large = TensorsBench.loader(table);
        DataLoader small = TensorsBench.loader(Table.random(4 * Passes.BATCH_SIZE, 64));
        long labels = Arrays.stream(table.y()).sum();
        COPIES.forEach((name, options) -> {
            note(name + " table rows/s", () -> {
                long start = System.nanoTime();
                if (sumLabels(large, options) != labels) {
                    throw new IllegalStateException("The labels did not arrive intact");
                }
                return table.rows() * 1e9 / (System.nanoTime() - start);
            });
            note(name + " four batches ms", () -> {
                long start = System.nanoTime();
                sumLabels(small, options);
                return (System.nanoTime() - start) / 1e6;
            });
        });
    }

    private long sumLabels(DataLoader loader, DeviceOptions options) {
        try (NDManager own = manager.newSubManager();
                DeviceBatches batches = DeviceBatches.open(loader, own, options)) {
            NDArray sum = own.zeros(new Shape(), DataType.INT64);
            batches.forEach(batch -> sum.addi(batch.get("label").sum()));
            return sum.getLong();
        }
    }

    private Dataset<Row> randomImages() {
        byte[] pixels = new byte[rows * WIDTH];
        new SplittableRandom(0).nextBytes(pixels);
        long[] sums = new long[rows];
        for (int i = 0; i < pixels.length; i++) {
            sums[i / WIDTH] += pixels[i] & 0xFF;
        }
        return Dataset.ofColumns(Map.of("image", Tensor.uint8(pixels, rows, WIDTH), "sum", sums));
    }

    /** Returns how many matrix products take the device 5 ms. */
    private int productsInStep() {
        int tried = 50;
        double nanos = median(() -> {
            long start = System.nanoTime();
            step(tried);
            return System.nanoTime() - start;
        });
        return (int) Math.max(1, Math.round(tried * STEP_NANOS / nanos));
    }

    /** Queues its kernels and then reads one number, as a training step does. */
    private void step(int products) {
        try (NDScope temporaries = new NDScope()) {
            for (int i = 1; i < products; i++) {
                matrix.matMul(matrix);
            }
            Readback.doubles(matrix.matMul(matrix).sum());
        }
    }

    /** Returns an epoch's nanoseconds. */
    private long pass(Iterable<DeviceBatch> batches, int products) {
        long start = System.nanoTime();
        try (NDArray wrong = manager.zeros(new Shape(), DataType.INT64)) {
            for (DeviceBatch batch : batches) {
                try (NDScope temporaries = new NDScope()) {
                    wrong.addi(batch.get("image")
                            .sum(new int[] {1})
                            .neq(batch.get("sum"))
                            .countNonzero());
                }
                if (products > 0) {
                    step(products);
                }
            }
            if (wrong.getLong() != 0) {
                throw new IllegalStateException(wrong.getLong() + " rows did not arrive intact");
            }
        }
        return System.nanoTime() - start;
    }

    /** Copies one pinned buffer again and again, with nothing to fill or check. */
    private double limit() {
        int copies = rows / BATCH_SIZE;
        Cuda cuda = new CudaRuntime();
        cuda.setDevice(manager.getDevice().getDeviceId());
        ByteBuffer pinned = cuda.allocatePinned(BATCH_SIZE * WIDTH);
        long done = cuda.createEvent();
        try (NDArray target = manager.create(new Shape(pinned.capacity()), DataType.UINT8)) {
            long address = cuda.addressOf(target);
            long start = System.nanoTime();
            for (int i = 0; i < copies; i++) {
                cuda.copy(pinned, address, Cuda.DEFAULT_STREAM);
            }
            cuda.record(done, Cuda.DEFAULT_STREAM);
            cuda.await(done);
            return (double) copies * pinned.capacity() / (System.nanoTime() - start);
        } finally {
            cuda.destroyEvent(done);
            cuda.freePinned(pinned);
        }
    }

    private void note(String figure, DoubleSupplier pass) {
        figures.put(figure, median(pass));
    }

    /** The first pass only warms up. */
    private double median(DoubleSupplier pass) {
        return DoubleStream.generate(pass).limit(passes + 1L).skip(1).sorted().toArray()[passes / 2];
    }
}
