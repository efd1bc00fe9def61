/** Finds files, and offers those of any format as splits. */
@NullMarked
package dev.millrace.files.internal;

import org.jspecify.annotations.NullMarked;
