package dev.millrace.sampling.internal;

import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Gives the rows of a mix's sources times, by which they are merged. While a source has weight w, its rows are 1 / w apart. Immutable.
 *
 * <p>The weights change at the time at which the sources together have given so many rows. That depends on which have run out, so a stream makes
 * a new clock when it learns a source's size. No earlier time changes by that.
 */
public final class MixClock {
    /** The size of a source that repeats, or has not ended yet. */
    public static final long ENDLESS = Long.MAX_VALUE;

    private static final double NEVER = Double.POSITIVE_INFINITY;

    private final Mixture mixture;
    private final long[] sizes;

    /** For each stretch of constant weights: its first time, its weights, and the rows that each source would have given by then. */
    private final double[] starts;

    private final double[][] weights;
    private final double[][] reached;

    public MixClock(Mixture mixture, long[] sizes) {
        this.mixture = mixture;
        this.sizes = sizes.clone();
        weights = Stream.concat(Stream.of(mixture.weights()), mixture.schedule().values().stream())
                .map(each -> each.stream().mapToDouble(Double::doubleValue).toArray())
                .toArray(double[][]::new);
        starts = new double[weights.length];
        reached = new double[weights.length][sizes.length];
        int stretch = 0;
        for (long rows : mixture.schedule().keySet()) {
            double duration = durationUntil(stretch, rows);
            starts[stretch + 1] = starts[stretch] + duration;
            for (int source = 0; source < sizes.length; source++) {
                reached[stretch + 1][source] = reached[stretch][source] + duration * weights[stretch][source];
            }
            stretch++;
        }
    }

    /** Returns the clock of sources that have not ended. */
    public static MixClock of(Mixture mixture) {
        return new MixClock(
                mixture, mixture.weights().stream().mapToLong(weight -> ENDLESS).toArray());
    }

    public static Mixture checkSources(Mixture mixture, int sources) {
        if (sources != mixture.weights().size()) {
            throw new IllegalArgumentException(
                    "A mix of " + sources + " sources needs as many weights, got " + mixture.weights());
        }
        return mixture;
    }

    public MixClock withSize(int source, long rows) {
        long[] known = sizes.clone();
        known[source] = rows;
        return new MixClock(mixture, known);
    }

    /** Returns the time of a source's row. It is jittered, or ranks that take turns would each get one source. */
    public double time(long epoch, int source, long row) {
        double jitter = Seeds.fraction(Seeds.mix(Seeds.mix(epoch, source), row));
        return row < sizes[source] ? timeOfCount(source, row + 0.001 + 0.998 * jitter) : NEVER;
    }

    /** Returns how many of a source's rows come before a time. */
    public long rowsBefore(long epoch, int source, double time) {
        long count = Math.max(0, (long) countAt(source, time) - 1);
        while (time(epoch, source, count) < time) {
            count++;
        }
        return count;
    }

    /** Returns how many rows a source has given by a time, but for the jitter. */
    public double countAt(int source, double time) {
        int stretch = lastStretch(each -> starts[each] <= time);
        double weight = weights[stretch][source];
        return Math.min(
                (double) sizes[source],
                reached[stretch][source] + (weight == 0 ? 0 : (time - starts[stretch]) * weight));
    }

    /** Returns the time at which the mix ends, as far as the sizes are known. It is infinite if no row is left out. */
    public double end() {
        int[] ending = IntStream.range(0, sizes.length)
                .filter(source -> !mixture.repeated().contains(source))
                .toArray();
        double first = mixture.end() == MixEnd.FIRST_EXHAUSTED
                ? Arrays.stream(ending).mapToDouble(this::exhaustion).min().orElse(NEVER)
                : NEVER;
        double last = Arrays.stream(ending)
                .mapToDouble(source -> Math.min(exhaustion(source), switchingOff(source)))
                .max()
                .orElse(NEVER);
        return mixture.repeated().isEmpty() ? first : Math.min(first, last);
    }

    private double exhaustion(int source) {
        return sizes[source] == ENDLESS ? NEVER : timeOfCount(source, (double) sizes[source]);
    }

    /** Returns the time from which a source's weight stays 0. */
    private double switchingOff(int source) {
        int stretch = weights.length;
        while (stretch > 0 && weights[stretch - 1][source] == 0) {
            stretch--;
        }
        return stretch == weights.length ? NEVER : starts[stretch];
    }

    private double timeOfCount(int source, double count) {
        int stretch = weights.length == 1 ? 0 : lastStretch(each -> reached[each][source] <= count);
        double weight = weights[stretch][source];
        return weight == 0 ? NEVER : starts[stretch] + (count - reached[stretch][source]) / weight;
    }

    private int lastStretch(IntPredicate hasBegun) {
        int low = 0;
        for (int high = weights.length - 1; low < high; ) {
            int middle = (low + high + 1) >>> 1;
            if (hasBegun.test(middle)) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    /** Returns how long a stretch takes to bring the mix to so many rows, or until its sources have run out if that is sooner. */
    private double durationUntil(int stretch, long rows) {
        double duration = 0;
        while (true) {
            double given = 0;
            double rate = 0;
            double nextExhaustion = NEVER;
            for (int source = 0; source < sizes.length; source++) {
                double weight = weights[stretch][source];
                double lasts = (sizes[source] - reached[stretch][source]) / weight;
                given += Math.min((double) sizes[source], reached[stretch][source] + duration * weight);
                if (weight > 0 && lasts > duration) {
                    rate += weight;
                    nextExhaustion = Math.min(nextExhaustion, lasts);
                }
            }
            double wanted = rate == 0 ? duration : duration + Math.max(0, rows - given) / rate;
            if (wanted <= nextExhaustion) {
                return wanted;
            }
            duration = nextExhaustion;
        }
    }
}
