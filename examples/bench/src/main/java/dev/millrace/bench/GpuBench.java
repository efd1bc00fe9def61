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
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.rows.Row;
import dev.millrace.rows.Tensor;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.DoubleSupplier;
import java.util.stream.DoubleStream;

/**
 * Copies shuffled batches of 64 images of 224 x 224 x 3 bytes to a device, and checks every row's sum there. It measures the
 * rate with no other work, and the share of time that a trainer with 5 ms steps waits.
 */
public final class GpuBench {
    public static final int ROWS = 8192;
    private static final int WIDTH = 224 * 224 * 3;
    private static final int BATCH_SIZE = 64;
    private static final long STEP_NANOS = 5_000_000;
    private static final int MATRIX = 512;

    private GpuBench() {}

    /** Returns each figure by name, as medians over the passes. On a CPU, which only tries the benchmark out, there is no limit. */
    public static Map<String, Double> run(Device device, int rows, int passes) {
        Map<String, Double> figures = new LinkedHashMap<>();
        try (NDManager manager = NDManager.newBaseManager(device)) {
            // Says what to install if the device is absent, before any data is made.
            DeviceBatches.open(DataLoader.from(Dataset.of(List.of())).build(), manager)
                    .close();
            DataLoader loader = DataLoader.from(images(rows))
                    .shuffle(0)
                    .batchSize(BATCH_SIZE)
                    .prefetch(32, 512L << 20)
                    .build();
            NDArray matrix = manager.randomUniform(0, 1, new Shape(MATRIX, MATRIX));
            for (String name : List.of("djl", "millrace")) {
                try (DeviceBatches batches = DeviceBatches.open(
                        loader, manager, name.equals("djl") ? DeviceOptions.DEFAULT : DeviceOptions.DEFAULT.pinned())) {
                    figures.put(name + " GB/s", median(passes, () -> (double) rows * WIDTH / pass(batches, matrix, 0)));
                    figures.put(name + " waiting %", median(passes, () -> {
                        Duration before = batches.run().stats().waited();
                        long nanos = pass(batches, matrix, STEP_NANOS);
                        return 100.0
                                * batches.run().stats().waited().minus(before).toNanos()
                                / nanos;
                    }));
                }
            }
            if (device.isGpu()) {
                figures.put("pinned-memcpy GB/s", median(passes, () -> limit(manager, rows / BATCH_SIZE)));
            }
        }
        return figures;
    }

    private static Dataset<Row> images(int rows) {
        byte[] pixels = new byte[rows * WIDTH];
        new SplittableRandom(0).nextBytes(pixels);
        long[] sums = new long[rows];
        for (int i = 0; i < pixels.length; i++) {
            sums[i / WIDTH] += pixels[i] & 0xFF;
        }
        return Dataset.ofColumns(Map.of("image", Tensor.uint8(pixels, rows, WIDTH), "sum", sums));
    }

    /** Returns an epoch's nanoseconds. Each step keeps kernels running for at least {@code stepNanos}. */
    private static long pass(DeviceBatches batches, NDArray matrix, long stepNanos) {
        long start = System.nanoTime();
        try (NDArray wrong = matrix.getManager().zeros(new Shape(), DataType.INT64)) {
            for (DeviceBatch batch : batches) {
                try (NDScope temporaries = new NDScope()) {
                    long end = System.nanoTime() + stepNanos;
                    wrong.addi(batch.get("image")
                            .sum(new int[] {1})
                            .neq(batch.get("sum"))
                            .countNonzero());
                    while (end - System.nanoTime() > 0) {
                        matrix.matMul(matrix).matMul(matrix).sum().getFloat();
                    }
                }
            }
            if (wrong.getLong() != 0) {
                throw new IllegalStateException(wrong.getLong() + " rows did not arrive intact");
            }
        }
        return System.nanoTime() - start;
    }

    /** Copies one pinned buffer again and again, with nothing to fill or check. */
    private static double limit(NDManager manager, int copies) {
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

    /** The first pass only warms up. */
    private static double median(int passes, DoubleSupplier pass) {
        return DoubleStream.generate(pass).limit(passes + 1L).skip(1).sorted().toArray()[passes / 2];
    }
}
