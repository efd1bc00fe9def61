package dev.millrace.sampling;

import dev.millrace.Internal;
import java.util.Arrays;
import java.util.List;

/**
 * The rule by which sources are mixed. Row n of a source of weight w gets a time between n / w and (n + 1) / w, and rows go
 * out in order of time. The shares are therefore exact to a row at every point, and the order does not depend on which
 * rows have been read, or by which rank.
 */
public record Mixture(List<Double> weights, MixEnd end) {
    /** The most sources in one mix. */
    public static final int MAX_SOURCES = 1024;

    public Mixture {
        weights = List.copyOf(weights);
        if (weights.isEmpty()
                || weights.size() > MAX_SOURCES
                || !weights.stream().allMatch(w -> w >= 1e-15 && w <= 1e15)) {
            throw new IllegalArgumentException(
                    "A mix needs 1 to " + MAX_SOURCES + " weights, each from 1e-15 to 1e15, got " + weights);
        }
    }

    public static Mixture of(MixEnd end, double... weights) {
        return new Mixture(Arrays.stream(weights).boxed().toList(), end);
    }

    /** Throws unless there is a weight for each of this many sources. */
    @Internal
    public void checkSources(int count) {
        if (count != weights.size()) {
            throw new IllegalArgumentException("A mix of " + count + " sources needs as many weights, got " + weights);
        }
    }

    /** Returns the time of a source's row. It is jittered, or ranks that take turns would each get one source. */
    @Internal
    public double time(long epoch, int source, long row) {
        double jitter = Seeds.fraction(Seeds.mix(Seeds.mix(epoch, source), row));
        return (row + 0.001 + 0.998 * jitter) / weights.get(source);
    }

    /** Returns the time at which the mix ends because this source has only so many rows. */
    @Internal
    public double endTime(int source, long rows) {
        return end == MixEnd.FIRST_EXHAUSTED ? rows / weights.get(source) : Double.POSITIVE_INFINITY;
    }

    /**
     * Mixes samplers of known length over datasets that are laid end to end.
     *
     * @param firstIndices where each dataset starts
     */
    @Internal
    public Sampler sampler(List<Sampler> samplers, long[] firstIndices) {
        checkSources(samplers.size());
        return new MixedSampler(this, List.copyOf(samplers), firstIndices.clone());
    }
}
