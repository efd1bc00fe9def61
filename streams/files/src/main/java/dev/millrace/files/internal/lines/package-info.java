/** Plain text, a row for each line. */
@NullMarked
package dev.millrace.files.internal.lines;

import org.jspecify.annotations.NullMarked;
