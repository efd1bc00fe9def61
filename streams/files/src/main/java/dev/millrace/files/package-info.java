/**
 * CSV, JSON Lines and Parquet files as rows. Start at {@link dev.millrace.files.FileSource#of}. A file is read exactly
 * as it was written, or refused with a message that names the line and the option that settles it.
 */
@NullMarked
package dev.millrace.files;

import org.jspecify.annotations.NullMarked;
