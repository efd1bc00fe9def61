/** Copies batches to a device, and frees them. */
@NullMarked
package dev.millrace.gpu.internal.device;

import org.jspecify.annotations.NullMarked;
