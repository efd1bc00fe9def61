/** Parquet. */
@NullMarked
package dev.millrace.files.internal.parquet;

import org.jspecify.annotations.NullMarked;
