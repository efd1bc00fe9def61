/** Decoding of records straight into columns, which JSON and Avro share. */
@NullMarked
package dev.millrace.streams.internal.records;

import org.jspecify.annotations.NullMarked;
