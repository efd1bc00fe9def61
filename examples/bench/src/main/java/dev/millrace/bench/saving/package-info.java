/** What checkpoints and snapshots cost a trainer. */
@NullMarked
package dev.millrace.bench.saving;

import org.jspecify.annotations.NullMarked;
