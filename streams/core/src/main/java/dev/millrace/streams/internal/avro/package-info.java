/** Avro records, for files and topics. It needs {@code org.apache.avro:avro}, and never loads a class that a schema names. */
@NullMarked
package dev.millrace.streams.internal.avro;

import org.jspecify.annotations.NullMarked;
