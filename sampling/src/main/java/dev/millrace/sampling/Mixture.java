package dev.millrace.sampling;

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
}
