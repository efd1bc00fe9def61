package dev.millrace.sampling.internal;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Sampler;
/** Says whether an epoch may have an index twice, as that of any sampler may that is not built in. */
public final class Repeats {
    private Repeats() {}

    public static boolean in(BatchSampler batches) {
        if (batches instanceof FixedBatches fixed) {
            return in(fixed.sampler());
        }
        return !(batches instanceof BucketedBatches buckets) || in(buckets.sampler());
    }

    private static boolean in(Sampler sampler) {
        if (sampler instanceof MixedSampler mixed) {
            return mixed.samplers.stream().anyMatch(Repeats::in);
        }
        if (sampler instanceof ShardedSampler shard) {
            return in(shard.whole());
        }
        return !(sampler instanceof ComputedSampler computed) || computed.repeats.getAsBoolean();
    }
}
