/** Where the values of columns are kept, and how rows are picked and gathered from there. */
@NullMarked
package dev.millrace.rows.internal.storage;

import org.jspecify.annotations.NullMarked;
