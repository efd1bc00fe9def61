package dev.millrace.sampling.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.sampling.Sampler;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** The samplers that draw with replacement. Each draw is a function of seed, epoch and position. */
public final class Draws {
    private Draws() {}

    public static Sampler uniform(long size, long draws, long seed) {
        Indices.checkSize(size);
        if (size == 0 && draws > 0) {
            throw new IllegalArgumentException("Cannot draw from no rows");
        }
        return drawing("withReplacement(" + size, draws, seed, bits -> Seeds.below(bits, size));
    }

    public static Sampler weighted(double[] weights, long draws, long seed) {
        Order rows = new WeightedRows(weights);
        return drawing(
                "weighted(" + Identities.of(Arrays.stream(weights).mapToLong(Double::doubleToLongBits)),
                draws,
                seed,
                rows);
    }

    public static Sampler balanced(long[] labels, long seed) {
        Map<Long, long[]> counts = new HashMap<>();
        for (long label : labels) {
            counts.computeIfAbsent(label, unused -> new long[1])[0]++;
        }
        double[] weights = new double[labels.length];
        Arrays.setAll(weights, row -> 1.0 / requireNonNull(counts.get(labels[row]))[0]);
        return labels.length == 0 ? Sampler.sequential(0) : weighted(weights, labels.length, seed);
    }

    private static Sampler drawing(String name, long draws, long seed, Order indexOfBits) {
        return new ComputedSampler(name + ", " + draws + " draws, seed " + seed + ")", draws, () -> true, epoch -> {
            long key = Seeds.mix(seed, epoch);
            return Order.of(position -> Seeds.mix(key, position)).then(indexOfBits);
        });
    }
}
