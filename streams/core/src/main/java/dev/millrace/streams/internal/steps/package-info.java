/** Steps with state: the stage that runs and saves them, and the built-in ones. */
@NullMarked
package dev.millrace.streams.internal.steps;

import org.jspecify.annotations.NullMarked;
