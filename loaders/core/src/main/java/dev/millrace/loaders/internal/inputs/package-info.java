/** The two kinds of input of a plan: a dataset that is read by index, and a stream. */
@NullMarked
package dev.millrace.loaders.internal.inputs;

import org.jspecify.annotations.NullMarked;
