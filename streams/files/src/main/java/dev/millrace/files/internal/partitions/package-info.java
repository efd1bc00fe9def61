/** The columns that come from the names of folders. */
@NullMarked
package dev.millrace.files.internal.partitions;

import org.jspecify.annotations.NullMarked;
