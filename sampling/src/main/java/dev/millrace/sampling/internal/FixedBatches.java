package dev.millrace.sampling.internal;

import dev.millrace.sampling.LastBatch;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import java.util.Iterator;
import java.util.PrimitiveIterator;

/** Batches of one size, in the sampler's order. */
public record FixedBatches(Sampler sampler, int batchSize, LastBatch lastBatch) implements Divisible {
    public FixedBatches {
        FixedBatches.checkBatchSize(batchSize);
    }

    @Override
    public Iterator<long[]> batches(long epoch) {
        return cut(sampler.indices(epoch));
    }

    @Override
    public Iterator<long[]> batches(long epoch, long start) {
        return cut(sampler.indices(epoch, start * batchSize));
    }

    private Iterator<long[]> cut(PrimitiveIterator.OfLong indices) {
        int shortest = lastBatch == LastBatch.KEEP ? 1 : batchSize;
        return Indices.batches(() -> {
            long[] batch = Indices.take(indices, batchSize);
            return batch.length >= shortest ? batch : null;
        });
    }

    @Override
    public Length length() {
        return sampler.length().map(rows -> lastBatch.batches(rows, batchSize));
    }

    @Override
    public String identity() {
        return "batches of " + batchSize + (lastBatch == LastBatch.DROP ? ", dropping the last," : "") + " from "
                + sampler.identity();
    }

    @Override
    public FixedBatches share(Topology topology, Stage stage, Remainder left) {
        return new FixedBatches(
                left.of(sampler).shard(topology, stage), batchSize, stage == Stage.TRAIN ? lastBatch : LastBatch.KEEP);
    }

    @Override
    public int unitsInBatch() {
        return batchSize;
    }

    /** Returns {@code batchSize} if it is from 1 to {@link #MAX_BATCH_SIZE}, and throws otherwise. */
    public static int checkBatchSize(int batchSize) {
        if (batchSize < 1 || batchSize > MAX_BATCH_SIZE) {
            throw new IllegalArgumentException(
                    "batchSize must be from 1 to " + MAX_BATCH_SIZE + " rows, got " + batchSize);
        }
        return batchSize;
    }
}
