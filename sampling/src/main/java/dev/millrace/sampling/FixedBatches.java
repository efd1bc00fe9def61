package dev.millrace.sampling;

import java.util.Arrays;
import java.util.Iterator;
import java.util.PrimitiveIterator;
import java.util.stream.Stream;

/** Batches of one size, in the sampler's order. */
record FixedBatches(Sampler sampler, int batchSize, LastBatch lastBatch) implements BatchSampler {
    @Override
    public Iterator<long[]> batches(long epoch) {
        PrimitiveIterator.OfLong indices = sampler.indices(epoch);
        int shortest = lastBatch == LastBatch.KEEP ? 1 : batchSize;
        return Stream.generate(() -> take(indices))
                .takeWhile(batch -> batch.length >= shortest)
                .iterator();
    }

    private long[] take(PrimitiveIterator.OfLong indices) {
        long[] batch = new long[batchSize];
        int size = 0;
        while (size < batchSize && indices.hasNext()) {
            batch[size++] = indices.nextLong();
        }
        return size == batchSize ? batch : Arrays.copyOf(batch, size);
    }

    @Override
    public Length length() {
        return sampler.length().map(rows -> lastBatch.batches(rows, batchSize));
    }
}
