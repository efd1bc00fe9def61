package dev.millrace.sampling.internal;

import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Topology;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;

/**
 * Every {@code worldSize}-th batch of another batch sampler. If {@code even}, a last round that is short is filled by
 * halving its batches, and only when those are single rows by repeating some.
 */
record DealtBatches(BatchSampler whole, Topology topology, boolean even, Remainder left) implements BatchSampler {
    @Override
    public Iterator<long[]> batches(long epoch) {
        Iterator<long[]> all = left.of(whole.batches(epoch));
        return Indices.batches(() -> {
            List<long[]> round = new ArrayList<>();
            while (round.size() < topology.worldSize() && all.hasNext()) {
                round.add(all.next());
            }
            if (even && !round.isEmpty()) {
                fill(round);
            }
            return topology.rank() < round.size() ? round.get(topology.rank()) : null;
        });
    }

    private void fill(List<long[]> round) {
        for (int repeated = 0; round.size() < topology.worldSize(); ) {
            long[] largest = Collections.max(round, Comparator.comparingInt(batch -> batch.length));
            if (largest.length > 1) {
                round.set(round.indexOf(largest), Arrays.copyOf(largest, largest.length / 2));
                round.add(Arrays.copyOfRange(largest, largest.length / 2, largest.length));
            } else {
                round.add(round.get(repeated++));
            }
        }
    }
}
