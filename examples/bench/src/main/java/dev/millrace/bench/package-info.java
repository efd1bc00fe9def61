/** Benchmarks. Each runs Millrace, through its public API with default settings, in turn with a baseline. */
@NullMarked
package dev.millrace.bench;

import org.jspecify.annotations.NullMarked;
