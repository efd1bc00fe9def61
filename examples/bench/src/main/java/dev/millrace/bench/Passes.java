package dev.millrace.bench;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.sampling.internal.Seeds;

/** What the benchmarks do with batches. They all have a float32 column {@code x} and an int64 column {@code label}. */
final class Passes {
    static final int BATCH_SIZE = 256;

    private Passes() {}

    /** Takes one epoch as tensors, reads one value of each batch, and returns the number of rows. */
    static long touchEach(DeviceBatches batches, String x) {
        long rows = 0;
        for (DeviceBatch batch : batches) {
            rows += touch(batch.get(x), batch.get("label"));
        }
        return rows;
    }

    /** Like {@link #touchEach}, with opening and closing. */
    static long touchEach(DataLoader loader, NDManager manager) {
        try (DeviceBatches batches = DeviceBatches.open(loader, manager)) {
            return touchEach(batches, "x");
        }
    }

    static long touch(NDArray x, NDArray y) {
        if (Float.isNaN(x.toByteBuffer(true).getFloat(0)) && x.getDataType() == DataType.FLOAT32) {
            throw new IllegalStateException("A batch starts with NaN");
        }
        return y.getShape().get(0);
    }

    /** Checks, outside any timing, that an epoch's tensors hold exactly the rows that have this checksum. */
    static void verify(DataLoader loader, NDManager manager, String x, long expected) {
        long sum = 0;
        try (DeviceBatches batches = DeviceBatches.open(loader, manager)) {
            for (DeviceBatch batch : batches) {
                sum += checksum(batch.get(x).toFloatArray(), batch.get("label").toLongArray());
            }
        }
        if (sum != expected) {
            throw new IllegalStateException("The batches do not hold the rows that went in");
        }
    }

    /** Returns the checksum of an epoch's rows on the host. */
    static long checksum(DataLoader loader, String x) {
        long sum = 0;
        try (Run run = loader.open()) {
            for (Batch batch : run) {
                sum += checksum(
                        batch.column(x).toFloatArray(), batch.column("label").toLongArray());
            }
        }
        return sum;
    }

    /** Returns a sum over rows, which ignores their order and nothing else. */
    static long checksum(float[] x, long[] y) {
        int width = x.length / y.length;
        long sum = 0;
        for (int row = 0; row < y.length; row++) {
            long hash = y[row];
            for (int i = row * width; i < (row + 1) * width; i++) {
                hash = 31 * hash + Float.floatToIntBits(x[i] + 0f);
            }
            sum += Seeds.mix(0, hash);
        }
        return sum;
    }
}
