/** Delimited text. */
@NullMarked
package dev.millrace.files.internal.csv;

import org.jspecify.annotations.NullMarked;
