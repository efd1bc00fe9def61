/** The Akka stages behind {@link dev.millrace.streams.Stages}. */
@NullMarked
package dev.millrace.streams.internal.stages;

import org.jspecify.annotations.NullMarked;
