/** The built-in samplers, and how their order is shared between ranks. */
@NullMarked
package dev.millrace.sampling.internal;

import org.jspecify.annotations.NullMarked;
