/**
 * Batches as DJL arrays, and training on them, on a GPU or the CPU. {@link dev.millrace.gpu.DeviceBatches} is for a training loop of your
 * own. {@link dev.millrace.gpu.OnlineTrainer} trains any DJL model with checkpoints, {@link dev.millrace.gpu.TableModel} adds fitted
 * features and a default network, and {@link dev.millrace.gpu.ServedModel} answers requests.
 */
@NullMarked
package dev.millrace.gpu;

import org.jspecify.annotations.NullMarked;
