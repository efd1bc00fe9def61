/** Turns records into rows. */
@NullMarked
package dev.millrace.kafka.internal.formats;

import org.jspecify.annotations.NullMarked;
