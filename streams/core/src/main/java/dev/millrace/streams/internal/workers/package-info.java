/** Threads, their statistics, and the bounds on what they work ahead. */
@NullMarked
package dev.millrace.streams.internal.workers;

import org.jspecify.annotations.NullMarked;
