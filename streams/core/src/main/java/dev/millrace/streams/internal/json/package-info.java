/** Reads JSON records into Java values, exactly or not at all. */
@NullMarked
package dev.millrace.streams.internal.json;

import org.jspecify.annotations.NullMarked;
