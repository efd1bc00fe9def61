package dev.millrace.sampling.internal;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.PrimitiveIterator;

/** Batches of rows of similar length. They are formed over all rows, and ranks get whole ones. */
public record BucketedBatches(Sampler sampler, int[] lengths, TokenBudget budget) implements Divisible {
    private static final int POOL = 16_384;

    @Override
    public Iterator<long[]> batches(long epoch) {
        PrimitiveIterator.OfLong indices = sampler.indices(epoch);
        Deque<long[]> ready = new ArrayDeque<>();
        return Indices.batches(() -> {
            if (ready.isEmpty()) {
                long[] pool = Indices.take(indices, POOL);
                for (int[] batch :
                        budget.cut(Arrays.stream(pool).mapToInt(this::lengthOf).toArray())) {
                    ready.add(Arrays.stream(batch)
                            .mapToLong(position -> pool[position])
                            .toArray());
                }
            }
            return ready.poll();
        });
    }

    private int lengthOf(long index) {
        if (index < 0 || index >= lengths.length) {
            throw new IllegalArgumentException(
                    "row " + index + " has no length among the " + lengths.length + " given");
        }
        if (!budget.fits(lengths[(int) index])) {
            throw new IllegalArgumentException("row " + index + ": " + budget.explain(lengths[(int) index]));
        }
        return lengths[(int) index];
    }

    @Override
    public String identity() {
        return "buckets of %d tokens by lengths %s from %s"
                .formatted(
                        budget.maxTokens(), Identities.of(Arrays.stream(lengths).asLongStream()), sampler.identity());
    }

    @Override
    public BatchSampler share(Topology topology, Stage stage, Remainder left) {
        return topology.worldSize() == 1 && left.isAll()
                ? this
                : new DealtBatches(this, topology, stage == Stage.TRAIN, left);
    }

    @Override
    public int unitsInBatch() {
        return 1;
    }
}
