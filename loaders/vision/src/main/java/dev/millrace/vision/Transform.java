package dev.millrace.vision;

import java.util.List;
import java.util.random.RandomGenerator;

/** One step on an image. It must take all its randomness from its argument, and may be called by several threads at once. */
@FunctionalInterface
public interface Transform {
    Sample apply(Sample sample, RandomGenerator random);

    /** Returns the transform that applies these in order. */
    static Transform compose(Transform... steps) {
        List<Transform> all = List.of(steps);
        return (sample, random) -> {
            for (Transform step : all) {
                sample = step.apply(sample, random);
            }
            return sample;
        };
    }
}
