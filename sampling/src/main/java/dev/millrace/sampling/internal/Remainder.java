package dev.millrace.sampling.internal;

import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * The positions of an epoch that earlier ranks did not consume: a few that some left behind, and all from one on.
 *
 * @param holes in increasing order, and below {@code from}
 */
public record Remainder(List<Long> holes, long from) {
    /** The whole epoch. */
    public static final Remainder ALL = new Remainder(List.of(), 0);

    public Remainder {
        holes = List.copyOf(holes);
    }

    public boolean isAll() {
        return equals(ALL);
    }

    /** Returns what is left of this once it has been dealt out in turn, and each rank has consumed so many positions. */
    public Remainder after(long[] consumedByRank) {
        int world = consumedByRank.length;
        long rounds = Arrays.stream(consumedByRank).max().orElseThrow();
        LongStream behind = IntStream.range(0, world)
                .mapToObj(rank -> LongStream.range(consumedByRank[rank], rounds).map(round -> round * world + rank))
                .flatMapToLong(positions -> positions);
        LongStream notReached = LongStream.range(rounds * world, holes.size());
        return new Remainder(
                LongStream.concat(behind, notReached)
                        .map(this::position)
                        .sorted()
                        .boxed()
                        .toList(),
                position(Math.max(rounds * world, holes.size())));
    }

    public long position(long nth) {
        return nth < holes.size() ? holes.get((int) nth) : from + nth - holes.size();
    }

    public Sampler of(Sampler whole) {
        return isAll() ? whole : new Rest(whole, this);
    }

    Iterator<long[]> of(Iterator<long[]> whole) {
        long[] position = {0};
        return Indices.batches(() -> {
            while (whole.hasNext()) {
                long[] batch = whole.next();
                long at = position[0]++;
                if (at >= from || Collections.binarySearch(holes, at) >= 0) {
                    return batch;
                }
            }
            return null;
        });
    }

    private record Rest(Sampler whole, Remainder left) implements Sampler {
        @Override
        public PrimitiveIterator.OfLong indices(long epoch) {
            return indices(epoch, 0);
        }

        @Override
        public PrimitiveIterator.OfLong indices(long epoch, long start) {
            long[] next = {left.position(start), start};
            PrimitiveIterator.OfLong all = whole.indices(epoch, next[0]);
            return Indices.generate(() -> {
                long wanted = left.position(next[1]++);
                for (; next[0] < wanted && all.hasNext(); next[0]++) {
                    all.nextLong();
                }
                next[0]++;
                return all.hasNext() ? all.nextLong() : Indices.END;
            });
        }

        @Override
        public Length length() {
            return whole.length()
                    .map(size -> Math.max(0, size - left.from)
                            + left.holes.stream().filter(hole -> hole < size).count());
        }
    }
}
