/** Sliding windows over the readings of each key. */
@NullMarked
package dev.millrace.streams.internal.windows;

import org.jspecify.annotations.NullMarked;
