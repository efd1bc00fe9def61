package dev.millrace.sampling;

import dev.millrace.Internal;
import java.util.Iterator;
import java.util.PrimitiveIterator;

/** Batches of one size, in the sampler's order. */
@Internal
public record FixedBatches(Sampler sampler, int batchSize, LastBatch lastBatch) implements Divisible {
    public FixedBatches {
        BatchSampler.checkBatchSize(batchSize);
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
}
