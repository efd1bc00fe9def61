/**
 * Batches as DJL arrays. {@link dev.millrace.gpu.DeviceBatches} runs a loader and delivers each batch on the device of an
 * {@code NDManager}, be it a GPU or the CPU.
 */
@NullMarked
package dev.millrace.gpu;

import org.jspecify.annotations.NullMarked;
