package dev.millrace.sampling.internal;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Sampler;

/** Says whether an epoch may have an index twice, as that of any sampler may that is not built in. */
public final class Repeats {
    private Repeats() {}

    public static boolean in(BatchSampler batches) {
        if (batches instanceof FixedBatches fixed) {
            return inOrder(fixed.sampler());
        }
        return !(batches instanceof BucketedBatches buckets) || inOrder(buckets.sampler());
    }

    public static boolean inOrder(Sampler sampler) {
        if (sampler instanceof MixedSampler mixed) {
            return !mixed.mixture.repeated().isEmpty()
                    || mixed.samplers.stream().anyMatch(Repeats::inOrder);
        }
        if (sampler instanceof KeptIndices kept) {
            return inOrder(kept.whole);
        }
        if (sampler instanceof ShardedSampler shard) {
            return inOrder(shard.whole());
        }
        return !(sampler instanceof ComputedSampler computed) || computed.repeats.getAsBoolean();
    }
}
