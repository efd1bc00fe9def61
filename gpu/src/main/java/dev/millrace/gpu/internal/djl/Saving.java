package dev.millrace.gpu.internal.djl;

/**
 * One of the two series in which a model is saved. A table notes, for each, which rows have changed since it was last written.
 *
 * @param changesOnly whether it may write only those
 */
public record Saving(Series series, boolean changesOnly) {
    public enum Series {
        CHECKPOINTS,
        SNAPSHOTS
    }
}
