package dev.millrace.sampling.internal;

import dev.millrace.sampling.MixEnd;
import dev.millrace.sampling.Mixture;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Seeds;
import java.util.List;

/** Gives the rows of a mix's sources times, by which they are merged. */
public record MixClock(List<Double> weights, MixEnd end) {
    public static MixClock of(Mixture mixture, int sources) {
        if (sources != mixture.weights().size()) {
            throw new IllegalArgumentException(
                    "A mix of " + sources + " sources needs as many weights, got " + mixture.weights());
        }
        return new MixClock(mixture.weights(), mixture.end());
    }

    /** Returns the time of a source's row. It is jittered, or ranks that take turns would each get one source. */
    public double time(long epoch, int source, long row) {
        double jitter = Seeds.fraction(Seeds.mix(Seeds.mix(epoch, source), row));
        return (row + 0.001 + 0.998 * jitter) / weights.get(source);
    }

    /** Returns the time at which the mix ends because this source has only so many rows. */
    public double endTime(int source, long rows) {
        return end == MixEnd.FIRST_EXHAUSTED ? rows / weights.get(source) : Double.POSITIVE_INFINITY;
    }

    /**
     * Mixes samplers of known length over datasets that are laid end to end.
     *
     * @param firstIndices where each dataset starts
     */
    public Sampler sampler(List<Sampler> samplers, long[] firstIndices) {

        return new MixedSampler(this, List.copyOf(samplers), firstIndices.clone());
    }
}
