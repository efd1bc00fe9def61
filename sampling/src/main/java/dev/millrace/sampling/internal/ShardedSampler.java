package dev.millrace.sampling.internal;

import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Topology;
import java.util.PrimitiveIterator;
import java.util.stream.LongStream;

/** Every {@code worldSize}-th index of another sampler. If {@code padded}, that one starts over to fill the last round. */
public record ShardedSampler(Sampler whole, Topology topology, boolean padded) implements Sampler {
    @Override
    public PrimitiveIterator.OfLong indices(long epoch) {
        return indices(epoch, 0);
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch, long start) {
        int world = topology.worldSize();
        int rank = topology.rank();
        if (whole instanceof ComputedSampler computed) {
            PrimitiveIterator.OfLong own = computed.indices(epoch, start * world + rank, world);
            long size = computed.length().count();
            boolean needsOneMore = padded && size % world != 0 && rank >= size % world && start <= size / world;
            return needsOneMore
                    ? Indices.concat(
                            own,
                            LongStream.of(padding(epoch, (int) (size % world))).iterator())
                    : own;
        }
        PrimitiveIterator.OfLong all = whole.indices(epoch, start * world);
        return Indices.generate(() -> {
            long own = Indices.END;
            int round = 0;
            for (; round < world && all.hasNext(); round++) {
                long index = all.nextLong();
                own = round == rank ? index : own;
            }
            return padded && round > 0 && round <= rank ? padding(epoch, round) : own;
        });
    }

    /** Returns this rank's index in a last round that has only {@code filled} of its own. */
    private long padding(long epoch, int filled) {
        long[] first = Indices.take(whole.indices(epoch), topology.worldSize());
        return first[(topology.rank() - filled) % first.length];
    }

    @Override
    public Length length() {
        int world = topology.worldSize();
        return whole.length().map(size -> (size + world - 1 - (padded ? 0 : topology.rank())) / world);
    }

    @Override
    public String identity() {
        return whole.identity() + " for " + topology;
    }
}
