/** What the trainer measures and remembers. */
@NullMarked
package dev.millrace.gpu.internal.train;

import org.jspecify.annotations.NullMarked;
