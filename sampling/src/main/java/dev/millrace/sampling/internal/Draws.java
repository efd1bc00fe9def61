package dev.millrace.sampling.internal;

import static java.util.Objects.requireNonNull;

import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.Seeds;
import java.util.Arrays;
import java.util.Map;
import java.util.function.LongUnaryOperator;
import java.util.stream.Collectors;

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
        double[] upTo = new double[weights.length];
        double total = 0;
        for (int row = 0; row < weights.length; row++) {
            if (!(weights[row] >= 0 && Double.isFinite(total + weights[row]))) {
                throw new IllegalArgumentException("weights must not be negative and must have a finite sum, got "
                        + weights[row] + " for row " + row);
            }
            total += weights[row];
            upTo[row] = total;
        }
        if (total == 0) {
            throw new IllegalArgumentException("At least one weight must be more than zero");
        }
        double sum = total;
        String name = "weighted(" + Identities.of(Arrays.stream(weights).mapToLong(Double::doubleToLongBits));
        return drawing(
                name, draws, seed, bits -> firstAbove(upTo, Math.min(Seeds.fraction(bits) * sum, Math.nextDown(sum))));
    }

    public static Sampler balanced(long[] labels, long seed) {
        Map<Long, Long> counts =
                Arrays.stream(labels).boxed().collect(Collectors.groupingBy(label -> label, Collectors.counting()));
        double[] weights = Arrays.stream(labels)
                .mapToDouble(label -> 1.0 / requireNonNull(counts.get(label)))
                .toArray();
        return labels.length == 0 ? Sampler.sequential(0) : weighted(weights, labels.length, seed);
    }

    private static Sampler drawing(String name, long draws, long seed, LongUnaryOperator indexOfBits) {
        return new ComputedSampler(name + ", " + draws + " draws, seed " + seed + ")", draws, () -> true, epoch -> {
            long key = Seeds.mix(seed, epoch);
            return position -> indexOfBits.applyAsLong(Seeds.mix(key, position));
        });
    }

    /** A row of weight zero has the same running total as the one before it, so it is never the first. */
    private static int firstAbove(double[] upTo, double value) {
        int low = 0;
        int high = upTo.length - 1;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (upTo[middle] > value) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
