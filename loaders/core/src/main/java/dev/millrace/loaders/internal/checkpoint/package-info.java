/** The files of checkpoints and of the journal. */
@NullMarked
package dev.millrace.loaders.internal.checkpoint;

import org.jspecify.annotations.NullMarked;
