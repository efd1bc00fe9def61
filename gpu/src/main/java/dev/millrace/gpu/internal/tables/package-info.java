/** Embedding tables that grow, outside the heap. */
@NullMarked
package dev.millrace.gpu.internal.tables;

import org.jspecify.annotations.NullMarked;
