/** Avro container files. */
@NullMarked
package dev.millrace.files.internal.avro;

import org.jspecify.annotations.NullMarked;
