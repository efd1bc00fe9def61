package dev.millrace.sampling;

/** One round of cross-validation: the rows to train on, and the rows to measure on. {@link Folds} makes them. */
public record Fold(IndexSet training, IndexSet validation) {}
