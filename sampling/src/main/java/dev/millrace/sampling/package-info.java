/**
 * Which rows, in what order. A {@link dev.millrace.sampling.Sampler} gives an epoch's indices and a
 * {@link dev.millrace.sampling.BatchSampler} groups them. Every built-in order is a pure function of seed, epoch and
 * position.
 */
@NullMarked
package dev.millrace.sampling;

import org.jspecify.annotations.NullMarked;
