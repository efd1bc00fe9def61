/** Fetches, merges and commits. */
@NullMarked
package dev.millrace.kafka.internal.reading;

import org.jspecify.annotations.NullMarked;
