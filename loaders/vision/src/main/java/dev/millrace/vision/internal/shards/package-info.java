/** Reads tar shards. */
@NullMarked
package dev.millrace.vision.internal.shards;

import org.jspecify.annotations.NullMarked;
