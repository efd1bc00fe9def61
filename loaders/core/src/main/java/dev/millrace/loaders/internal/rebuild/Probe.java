package dev.millrace.loaders.internal.rebuild;

import dev.millrace.loaders.Placement;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Topology;
import java.util.Arrays;
import java.util.Iterator;
import java.util.PrimitiveIterator;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Finds out whether a batch sampler draws on what was injected into it, however it wraps that. */
final class Probe {
    private static final int COMPARED_INDICES = 4096;

    private volatile boolean reached;

    @SuppressWarnings("ReferenceEquality") // Users' objects are never compared by equals.
    static boolean isSame(@Nullable Object a, @Nullable Object b) {
        return a == b;
    }

    /** Whether the batch sampler that {@code build} makes takes its rows from {@code share}, which is the rank's of {@code whole}. */
    static boolean drawsOn(Function<Sampler, BatchSampler> build, Sampler whole, Sampler share, Placement placement) {
        Probe probe = new Probe();
        return probe.isReachedFrom(build.apply(probe.around(share))) && !onlyCounts(build, whole, share, placement);
    }

    private Sampler around(Sampler sampler) {
        return new Sampler() {
            @Override
            public PrimitiveIterator.OfLong indices(long epoch) {
                reached = true;
                return sampler.indices(epoch);
            }

            @Override
            public Length length() {
                return sampler.length();
            }
        };
    }

    BatchSampler aroundBatches(BatchSampler sampler) {
        return new BatchSampler() {
            @Override
            public Iterator<long[]> batches(long epoch) {
                reached = true;
                return sampler.batches(epoch);
            }

            @Override
            public Length length() {
                return sampler.length();
            }
        };
    }

    /**
     * Whether a batch sampler only counts its sampler's indices: it gives the same batches when they are those of another rank. That would
     * give all ranks the same rows.
     */
    private static boolean onlyCounts(
            Function<Sampler, BatchSampler> build, Sampler whole, Sampler own, Placement placement) {
        Topology topology = placement.topology();
        long[] ours = first(own.indices(0));
        long[] theirs = first(whole.shard(
                        new Topology((topology.rank() + 1) % topology.worldSize(), topology.worldSize()),
                        placement.stage())
                .indices(0));
        if (theirs.length == 0
                || LongStream.of(ours)
                        .boxed()
                        .collect(Collectors.toSet())
                        .containsAll(LongStream.of(theirs).boxed().toList())) {
            return false;
        }
        Sampler standIn = new Sampler() {
            @Override
            public PrimitiveIterator.OfLong indices(long epoch) {
                PrimitiveIterator.OfLong counted = own.indices(epoch);
                return LongStream.iterate(0, place -> counted.hasNext(), place -> place + 1)
                        .map(place -> {
                            counted.nextLong();
                            return theirs[(int) (place % theirs.length)];
                        })
                        .iterator();
            }

            @Override
            public Length length() {
                return own.length();
            }
        };
        long[] given = firstRows(build.apply(own));
        return given.length > 0 && Arrays.equals(given, firstRows(build.apply(standIn)));
    }

    private static long[] first(PrimitiveIterator.OfLong indices) {
        LongStream.Builder first = LongStream.builder();
        for (int i = 0; i < COMPARED_INDICES && indices.hasNext(); i++) {
            first.add(indices.nextLong());
        }
        return first.build().toArray();
    }

    private static long[] firstRows(BatchSampler sampler) {
        LongStream.Builder rows = LongStream.builder();
        Iterator<long[]> batches = sampler.batches(0);
        for (int count = 0; count < COMPARED_INDICES && batches.hasNext(); ) {
            long[] batch = batches.next();
            LongStream.of(batch).forEach(rows);
            count += Math.max(1, batch.length);
        }
        return rows.build().toArray();
    }

    boolean isReachedFrom(BatchSampler outer) {
        boolean unused = outer.batches(0).hasNext();
        return reached;
    }
}
