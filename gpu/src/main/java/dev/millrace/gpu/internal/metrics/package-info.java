/** What scoring shows of a model, added up over its life and over its last steps. */
@NullMarked
package dev.millrace.gpu.internal.metrics;

import org.jspecify.annotations.NullMarked;
