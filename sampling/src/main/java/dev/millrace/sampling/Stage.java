package dev.millrace.sampling;

/** What a loader is run for, which decides how ranks share its rows. */
public enum Stage {
    /** Every rank takes the same number of steps over a dataset, at the cost of a few repeated rows. */
    TRAIN,
    /** Every row appears exactly once over all ranks, so the last batch is always kept. */
    EVAL,
    /** Like {@link #EVAL}, and the batch sampler reports its indices. */
    PREDICT
}
