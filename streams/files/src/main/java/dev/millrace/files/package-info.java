/**
 * Files as rows: CSV, JSON, text, Parquet, Arrow, Avro and NumPy. Start at {@link dev.millrace.files.FileSource#of}. A file is read
 * exactly as it was written, or refused with a message that names the line and the setting that decides it.
 */
@NullMarked
package dev.millrace.files;

import org.jspecify.annotations.NullMarked;
