package dev.millrace.sampling.internal;

import dev.millrace.sampling.Length;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Sampler;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PrimitiveIterator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Merges samplers of known length, over datasets that are laid end to end, by the times that a {@link MixClock} gives their rows. */
public final class MixedSampler implements Sampler {
    final Mixture mixture;
    final List<Sampler> samplers;
    private final long[] firstIndices;
    private final Merge usual;

    /** The weights of the epoch in which a run resumed with other weights. */
    private final Map<Long, Merge> exceptions;

    /** {@code firstIndices} says where each dataset starts. */
    public MixedSampler(Mixture mixture, List<Sampler> samplers, long[] firstIndices) {
        this(mixture, List.copyOf(samplers), firstIndices.clone(), Map.of());
    }

    private MixedSampler(Mixture mixture, List<Sampler> samplers, long[] firstIndices, Map<Long, Mixture> exceptions) {
        this.mixture = mixture;
        this.samplers = samplers;
        this.firstIndices = firstIndices;
        usual = new Merge(mixture);
        this.exceptions = new HashMap<>();
        exceptions.forEach((epoch, other) -> this.exceptions.put(epoch, new Merge(other)));
    }

    public Mixture mixture() {
        return mixture;
    }

    /** Returns this sampler with other weights in one epoch. Its length is still that of the others. */
    public MixedSampler except(long epoch, Mixture other) {
        return new MixedSampler(mixture, samplers, firstIndices, Map.of(epoch, other));
    }

    /** Returns the weights of each epoch that has its own. */
    public Map<Long, Mixture> exceptions() {
        return exceptions.entrySet().stream()
                .collect(Collectors.toMap(Map.Entry::getKey, each -> each.getValue().rule));
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch) {
        return indices(epoch, 0);
    }

    @Override
    public PrimitiveIterator.OfLong indices(long epoch, long start) {
        return exceptions.getOrDefault(epoch, usual).indices(epoch, start);
    }

    @Override
    public Length length() {
        return Length.of(Arrays.stream(usual.rows).sum());
    }

    @Override
    public String identity() {
        return "mix " + MixWeights.text(mixture) + " until " + mixture.end()
                + (mixture.repeated().isEmpty() ? "" : ", repeating " + mixture.repeated() + ",") + " of "
                + samplers.stream().map(Sampler::identity).toList();
    }

    private final class Merge {
        final Mixture rule;

        /** How many rows of each source an epoch has. */
        final long[] rows;

        private final MixClock clock;

        Merge(Mixture rule) {
            this.rule = rule;
            long[] sizes = samplers.stream()
                    .mapToLong(sampler -> sampler.length().count())
                    .toArray();
            rule.repeated().forEach(source -> sizes[source] = sizes[source] == 0 ? 0 : MixClock.ENDLESS);
            MixClock timed = new MixClock(rule, sizes);
            double end = timed.end();
            // Rounded here, and not cut by each row's own time, so that every epoch has the same length.
            rows = IntStream.range(0, sizes.length)
                    .mapToLong(source -> Math.round(timed.countAt(source, end)))
                    .toArray();
            if (Arrays.stream(rows).anyMatch(count -> count > Permutation.MAX_SIZE)) {
                throw new IllegalArgumentException(
                        "An epoch over datasets must end within 2^40 rows of each; let one of them not repeat");
            }
            clock = timed;
        }

        PrimitiveIterator.OfLong indices(long epoch, long start) {
            long[] taken = takenBefore(epoch, start);
            List<PrimitiveIterator.OfLong> sources = IntStream.range(0, rows.length)
                    .mapToObj(source -> (rule.repeated().contains(source) && rows[source] > 0
                                    ? new RepeatedSampler(samplers.get(source))
                                    : samplers.get(source))
                            .indices(epoch, taken[source]))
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
                if (Arrays.stream(before(epoch, Double.longBitsToDouble(middle)))
                                .sum()
                        <= position) {
                    low = middle;
                } else {
                    high = middle - 1;
                }
            }
            return before(epoch, Double.longBitsToDouble(low));
        }

        private long[] before(long epoch, double time) {
            return IntStream.range(0, rows.length)
                    .mapToLong(source -> clock.countAt(source, time) > rows[source] + 1.0
                            ? rows[source]
                            : Math.min(rows[source], clock.rowsBefore(epoch, source, time)))
                    .toArray();
        }

        /** A source whose weight has become 0 still gives the row that rounding added. */
        private double time(long epoch, int source, long row) {
            return row < rows[source]
                    ? Math.min(Double.MAX_VALUE, clock.time(epoch, source, row))
                    : Double.POSITIVE_INFINITY;
        }
    }
}
