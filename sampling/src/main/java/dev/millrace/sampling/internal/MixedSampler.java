package dev.millrace.sampling.internal;

import dev.millrace.sampling.Length;
import dev.millrace.sampling.Sampler;
import java.util.Arrays;
import java.util.List;
import java.util.PrimitiveIterator;
import java.util.stream.IntStream;

/** Merges samplers by the times that a {@link MixClock} gives their rows. */
public final class MixedSampler implements Sampler {
    private final MixClock mixture;
    final List<Sampler> samplers;
    private final long[] firstIndices;
    /** How many rows of each source an epoch has. */
    private final long[] rows;

    public MixedSampler(MixClock mixture, List<Sampler> samplers, long[] firstIndices) {
        this.mixture = mixture;
        this.samplers = samplers;
        this.firstIndices = firstIndices;
        long[] sizes =
                samplers.stream().mapToLong(sampler -> sampler.length().count()).toArray();
        double end = IntStream.range(0, sizes.length)
                .mapToDouble(source -> mixture.endTime(source, sizes[source]))
                .min()
                .orElseThrow();
        rows = new long[sizes.length];
        // Rounded here, and not cut by each row's own time, so that every epoch has the same length.
        Arrays.setAll(
                rows,
                source -> Math.min(
                        sizes[source], Math.round(end * mixture.weights().get(source))));
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch) {
        return indices(epoch, 0);
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch, long start) {
        long[] taken = takenBefore(epoch, start);
        List<PrimitiveIterator.OfLong> sources = IntStream.range(0, rows.length)
                .mapToObj(source -> samplers.get(source).indices(epoch, taken[source]))
                .toList();
        double[] times = new double[rows.length];
        Arrays.setAll(times, source -> time(epoch, source, taken[source]));
        PrimitiveIterator.OfLong merged = Indices.generate(() -> {
            int next = 0;
            for (int source = 1; source < times.length; source++) {
                next = times[source] < times[next] ? source : next;
            }
            if (taken[next] == rows[next]) {
                return Indices.END;
            }
            times[next] = time(epoch, next, ++taken[next]);
            return firstIndices[next] + sources.get(next).nextLong();
        });
        for (long position = Arrays.stream(taken).sum(); position < start && merged.hasNext(); position++) {
            merged.nextLong();
        }
        return merged;
    }

    /** Finds the latest time that has at most {@code position} rows before it, and returns their number by source. */
    private long[] takenBefore(long epoch, long position) {
        long low = 0;
        long high = Double.doubleToLongBits(Double.MAX_VALUE); // Positive doubles sort like their bits.
        while (low < high) {
            long middle = low + (high - low + 1) / 2;
            if (Arrays.stream(before(epoch, Double.longBitsToDouble(middle))).sum() <= position) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return before(epoch, Double.longBitsToDouble(low));
    }

    private long[] before(long epoch, double time) {
        long[] counts = new long[rows.length];
        for (int source = 0; source < counts.length; source++) {
            long count = Math.max(
                    0, Math.min(rows[source], (long) (time * mixture.weights().get(source))) - 1);
            while (time(epoch, source, count) < time) {
                count++;
            }
            counts[source] = count;
        }
        return counts;
    }

    private double time(long epoch, int source, long row) {
        return row < rows[source] ? mixture.time(epoch, source, row) : Double.POSITIVE_INFINITY;
    }

    @Override
    public Length length() {
        return Length.of(Arrays.stream(rows).sum());
    }

    @Override
    public String identity() {
        return "mix " + mixture.weights() + " until " + mixture.end() + " of "
                + samplers.stream().map(Sampler::identity).toList();
    }
}
