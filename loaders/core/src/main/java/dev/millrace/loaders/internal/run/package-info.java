/** An open loader: its threads, its epochs, and the way from a graph to a loop. */
@NullMarked
package dev.millrace.loaders.internal.run;

import org.jspecify.annotations.NullMarked;
