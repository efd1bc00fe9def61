package dev.millrace.gpu.internal.tables;

import static java.util.Objects.requireNonNull;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.SparseFormat;
import ai.djl.nn.core.Embedding;
import dev.millrace.gpu.internal.device.Copier;
import dev.millrace.gpu.internal.device.HostArray;
import dev.millrace.gpu.internal.djl.Readback;
import dev.millrace.gpu.internal.djl.Readings;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The distinct ids of one array, and their rows on its device. */
public final class Lookup {
    final IdTable table;
    final long[] ids;
    final int[] counts;
    final int[] rows;
    /** What a step finds the gradient of. */
    final NDArray gathered;

    private final NDArray places;
    private @Nullable Supplier<double[]> gradients;

    public Lookup(IdTable table, NDArray keys) {
        this.table = table;
        long[] all = Readback.read(keys, DataType.INT64, bytes -> {
            long[] read = new long[bytes.remaining() / Long.BYTES];
            bytes.asLongBuffer().get(read);
            return read;
        });
        long[] distinct = new long[all.length];
        counts = new int[all.length];
        ids = Arrays.copyOf(distinct, number(all, distinct, counts));
        float[] values = new float[Math.multiplyExact(ids.length, table.width())];
        rows = table.gather(ids, values);
        List<NDArray> copies = Copier.BLOCKING.copy(
                keys.getManager(),
                List.of(
                        HostArray.of("rows", Tensor.of(values, ids.length, table.width())),
                        new HostArray(
                                "places",
                                ElementType.INT64,
                                keys.getShape(),
                                buffer -> buffer.asLongBuffer().put(all))));
        gathered = copies.get(0);
        places = copies.get(1);
    }

    /** Replaces each key by its place among the distinct ones, and returns how many those are. */
    private static int number(long[] keys, long[] distinct, int[] counts) {
        int[] seen = new int[Integer.highestOneBit(keys.length + 1) << 2];
        int size = 0;
        for (int i = 0; i < keys.length; i++) {
            int place = (int) IdRows.hash(keys[i]) & (seen.length - 1);
            while (seen[place] != 0 && distinct[seen[place] - 1] != keys[i]) {
                place = (place + 1) & (seen.length - 1);
            }
            if (seen[place] == 0) {
                distinct[size++] = keys[i];
                seen[place] = size;
            }
            int number = seen[place] - 1;
            keys[i] = number;
            counts[number]++;
        }
        return size;
    }

    /** Returns the row of each key. */
    public NDArray spread() {
        return Embedding.embedding(places, gathered, SparseFormat.DENSE).head();
    }

    void readGradients(Readings readings, List<DoubleSupplier> norms) {
        NDArray gradient = gathered.getGradient();
        gradients = readings.all(gradient);
        norms.add(readings.norm(gradient));
    }

    double[] gradients() {
        return requireNonNull(gradients).get();
    }
}
