package dev.millrace.sampling;

/** When an epoch over a mix of sources ends. A source that {@linkplain Mixture#repeating repeats} plays no part in it. */
public enum MixEnd {
    /** When the first source runs out. The weights hold throughout, and the others' remaining rows are left out. */
    FIRST_EXHAUSTED,
    /** When every source has run out. Those that remain share the stream by their weights. */
    ALL_EXHAUSTED
}
