/** Takes checkpoints and publishes snapshots, while training goes on. */
@NullMarked
package dev.millrace.gpu.internal.saving;

import org.jspecify.annotations.NullMarked;
