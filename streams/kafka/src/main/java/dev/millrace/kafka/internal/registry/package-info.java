/** The client of a schema registry. */
@NullMarked
package dev.millrace.kafka.internal.registry;

import org.jspecify.annotations.NullMarked;
