/** Sources: the driver of stored splits, the feeders of users' streams, and mixes. */
@NullMarked
package dev.millrace.streams.internal.sources;

import org.jspecify.annotations.NullMarked;
