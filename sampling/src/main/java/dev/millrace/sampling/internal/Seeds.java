package dev.millrace.sampling.internal;

/** Derives independent random keys from a seed. The results are part of every shuffle order, so they never change. */
public final class Seeds {
    private static final long GOLDEN_GAMMA = 0x9E3779B97F4A7C15L;

    private Seeds() {}

    /** Returns 64 random bits for {@code value} under {@code key}. Chain calls to mix in several values. */
    public static long mix(long key, long value) {
        // The key is scrambled first, because adding would make seed 7 replay seed 6 one epoch early.
        return scramble(scramble(key + GOLDEN_GAMMA) + value * GOLDEN_GAMMA);
    }

    /** Maps random bits to a number from 0 to {@code bound - 1}, with a bias of at most bound / 2^63. */
    public static long below(long bits, long bound) {
        return Math.multiplyHigh(bits >>> 1, bound << 1);
    }

    /** Maps random bits to a number from 0 up to 1. */
    public static double fraction(long bits) {
        return (bits >>> 11) * 0x1p-53;
    }

    /** The SplitMix64 finaliser. */
    private static long scramble(long bits) {
        bits = (bits ^ (bits >>> 30)) * 0xBF58476D1CE4E5B9L;
        bits = (bits ^ (bits >>> 27)) * 0x94D049BB133111EBL;
        return bits ^ (bits >>> 31);
    }
}
