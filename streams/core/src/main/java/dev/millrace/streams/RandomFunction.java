package dev.millrace.streams;

import dev.millrace.rows.Origin;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.streams.internal.chunks.Draw;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** A user's function that draws random numbers, all from the generator that it is given. */
@FunctionalInterface
public interface RandomFunction<T, R> {
    R apply(T value, RandomGenerator random) throws Exception;

    /** Returns the generator of a row, which depends on nothing but these. */
    static RandomGenerator generator(long seed, long epoch, Origin origin) {
        long split = Draw.keyOf(origin.split()).chars().asLongStream().reduce(Seeds.mix(seed, epoch), Seeds::mix);
        // One more round than the shuffle's hash, so that a row's draws say nothing about its place in a window.
        return new SplittableRandom(Seeds.mix(Seeds.mix(split, origin.offset()), ~origin.part()));
    }
}
